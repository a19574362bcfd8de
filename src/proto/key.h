/* A shared secret, and the proofs that both ends give of it. */
#ifndef NETPROOF_PROTO_KEY_H
#define NETPROOF_PROTO_KEY_H

#include <stdbool.h>
#include <stdint.h>

#include "model/spec.h"

enum { KEY_BYTES = 32, NONCE_BYTES = 32, PROOF_BYTES = 32 };

struct shared_key {
    uint8_t bytes[KEY_BYTES];
    bool set;
};

struct challenge {
    uint8_t nonces[END_COUNT][NONCE_BYTES];
};

/* The key is the hash of the file, which holds 16 bytes to 1 MiB of anything. */
int key_load(const char *path, struct shared_key *key, struct error *err);
struct shared_key key_random(void);

/* HMAC-SHA-256 over the prover's role and both nonces. */
void key_prove(const struct shared_key *key, const struct challenge *challenge, enum end prover,
               uint8_t proof[PROOF_BYTES]);
bool key_verify(const struct shared_key *key, const struct challenge *challenge, enum end prover,
                const uint8_t proof[PROOF_BYTES]);

#endif
