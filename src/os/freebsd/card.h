#ifndef NETPROOF_OS_FREEBSD_CARD_H
#define NETPROOF_OS_FREEBSD_CARD_H

#include "model/host.h"

/* Moves `device` down through VLANs and laggs, and describes the card that it ends at. */
void card_describe(struct link *link);

#endif
