/* One end of the relay: a non-blocking descriptor that moves one bundle (see frame.h) per call. */
#ifndef LAB_RELAY_PORT_H
#define LAB_RELAY_PORT_H

/* Creates the TAP device `name`, which lasts as long as the descriptor. Returns -1 with errno. */
int port_open_tap(const char *name);

/* Attaches to the existing device `name`, for where TAP is closed. Returns -1 with errno. */
int port_open_packet(const char *name);

#endif
