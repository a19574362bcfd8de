#include "proto/key.h"

#include <errno.h>
#include <sodium.h>
#include <stdio.h>

enum { KEY_FILE_MIN_BYTES = 16 };
#define KEY_FILE_MAX_BYTES MIB

int key_load(const char *path, struct shared_key *key, struct error *err)
{
    FILE *const file = fopen(path, "rb");
    if (!file)
        return error_sys(err, errno, "cannot read the key file '%s'", path);
    crypto_hash_sha256_state hash;
    crypto_hash_sha256_init(&hash);
    uint8_t block[4096];
    uint64_t total_bytes = 0;
    for (size_t got = sizeof block; got == sizeof block && total_bytes <= KEY_FILE_MAX_BYTES;) {
        got = fread(block, 1, sizeof block, file);
        crypto_hash_sha256_update(&hash, block, got);
        total_bytes += got;
    }
    const int code = ferror(file) ? errno : 0;
    fclose(file);
    sodium_memzero(block, sizeof block);
    crypto_hash_sha256_final(&hash, key->bytes);
    if (code != 0)
        return error_sys(err, code, "cannot read the key file '%s'", path);
    if (total_bytes < KEY_FILE_MIN_BYTES || total_bytes > KEY_FILE_MAX_BYTES)
        return error_set(err,
                         "the key file '%s' must hold 16 bytes to 1 MiB; make one with: "
                         "head -c 32 /dev/urandom > FILE",
                         path);
    key->set = true;
    return 0;
}

struct shared_key key_random(void)
{
    struct shared_key key = { .set = true };
    randombytes_buf(key.bytes, sizeof key.bytes);
    return key;
}

void key_prove(const struct shared_key *key, const struct challenge *challenge, enum end prover,
               uint8_t proof[PROOF_BYTES])
{
    const uint8_t role = prover == END_CLIENT ? 'c' : 's';
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, key->bytes, sizeof key->bytes);
    crypto_auth_hmacsha256_update(&state, &role, sizeof role);
    crypto_auth_hmacsha256_update(&state, (const uint8_t *)challenge, sizeof *challenge);
    crypto_auth_hmacsha256_final(&state, proof);
}

bool key_verify(const struct shared_key *key, const struct challenge *challenge, enum end prover,
                const uint8_t proof[PROOF_BYTES])
{
    uint8_t expected[PROOF_BYTES];
    key_prove(key, challenge, prover, expected);
    return sodium_memcmp(expected, proof, sizeof expected) == 0;
}
