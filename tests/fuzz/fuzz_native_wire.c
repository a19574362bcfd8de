/* Any bytes as an opening, as a stream of frames, and as the body of one frame. */
#include <unistd.h>

#include "fuzz.h"
#include "proto/native/message_io.h"
#include "proto/native/opening.h"
#include "remote/agent_message.h"
#include "run/run.h"
#include "json/json.h"

static void read_opening(const uint8_t *data, size_t size)
{
    uint8_t bytes[OPENING_BYTES] = { 0 };
    memcpy(bytes, data, (size_t)min_u64(size, sizeof bytes));
    struct opening opening = { .length = (size_t)min_u64(size, OPENING_MAX_BYTES) };
    memcpy(opening.bytes, data, opening.length);
    struct recognition found;
    if (protocol_recognise(&opening, false, &found) && found.match == MATCH_PARTIAL)
        require(found.wanted_bytes > opening.length && found.wanted_bytes <= OPENING_MAX_BYTES);
    struct welcome welcome = { 0 };
    hello_decode(bytes, &(struct hello){ 0 });
    ticket_decode(bytes, &(struct ticket){ 0 });
    if (welcome_decode(bytes, &welcome) == REPLIER_NETPROOF && welcome.reason[0])
        require_printable(welcome.reason);
}

static void read_frames(const uint8_t *data, size_t size)
{
    const size_t fitting = (size_t)min_u64(size, 4 * KIB);
    int fds[2];
    require(pipe(fds) == 0 && write(fds[1], data, fitting) == (ssize_t)fitting);
    close(fds[1]);
    struct channel channel = { .in = fds[0], .max_frame_bytes = 2 * KIB };
    struct message message;
    struct error err;
    while (message_take(&channel, &message, &err) > 0)
        message_free(&message);
    require_printable(err.text);
    channel_reset(&channel);
    close(fds[0]);
}

static void read_message(const json_t *json)
{
    struct message message;
    struct error err;
    if (message_from_json(json, &message, &err) < 0) {
        require_printable(err.text);
        return;
    }
    if (spec_validate(&message.spec, &err) == 0)
        require(run_memory_bytes(&message.spec, END_SERVER) > 0);
    json_t *const again = message_to_json(&message);
    require(again != NULL);
    json_decref(again);
    message_free(&message);
}

static void read_fleet_messages(const json_t *json)
{
    const struct record *const records[] = { &start_record, &ready_record, &pair_request_record,
                                             &pair_reply_record };
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        struct error err;
        void *const object = calloc(1, records[i]->size);
        require(object != NULL);
        if (record_from_json(records[i], json, object, &err) < 0)
            require_printable(err.text);
        record_free(records[i], object);
        free(object);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_opening(data, size);
    read_frames(data, size);
    json_t *const json = json_loadb((const char *)data, size, 0, NULL);
    if (json) {
        read_message(json);
        read_fleet_messages(json);
    }
    json_decref(json);
    return 0;
}
