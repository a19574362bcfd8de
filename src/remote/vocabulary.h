/* The enum words that the launching side can read. It refuses a message with any other, so an agent
 * of a later version keeps to them. A vocabulary is a JSON object: each key of a message that holds
 * such a word, with the list of the words known for it. */
#ifndef NETPROOF_REMOTE_VOCABULARY_H
#define NETPROOF_REMOTE_VOCABULARY_H

#include <jansson.h>

#include "model/record.h"

/* Both return a new reference, or NULL when memory is short. */
/* This version's words for a record and all that it holds. */
json_t *vocabulary_of(const struct record *record);
/* What a peer means by `stated`, which is NULL if it is too old to state any. */
json_t *vocabulary_of_peer(json_t *stated);

/* Rewrites `json`, made from `record`, to hold no word beyond the vocabulary. Such a word gives way
 * to its enum's word for "not known". Where there is none, the list item that holds it is left out,
 * or outside a list its key. A key that the vocabulary lacks stays, since the peer ignores it. */
void vocabulary_restrict(const json_t *vocabulary, const struct record *record, json_t *json);

#endif
