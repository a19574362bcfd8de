/* Any lines as the arguments of each netproof command. Nothing is run. */
#include "cmd/netproof/commands.h"
#include "cmd/netproof/plan_options.h"
#include "fuzz.h"

/* The settings of `test` start with those of its plan. */
static void finish_plan(struct plan_settings *settings, struct operands hosts)
{
    struct error err;
    settings->key_file = NULL;
    if (plan_settings_finish(settings, hosts.count > 0 ? hosts.words[0] : NULL, &err) < 0)
        require_printable(err.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < command_count; i++) {
        char *words[FUZZ_MAX_WORDS];
        char *const text = text_of(data, size);
        struct operands operands = { words, split_lines(text, words) };
        void *const settings = calloc(1, commands[i]->settings_bytes);
        require(settings != NULL);
        if (commands[i]->set_defaults)
            commands[i]->set_defaults(settings);
        struct error err;
        bool wants_help = false;
        if (command_parse(commands[i], &operands, settings, &wants_help, &err) < 0)
            require_printable(err.text);
        else if (commands[i] == &test_command && !wants_help)
            finish_plan(settings, operands);
        free(settings);
        free(text);
    }
    return 0;
}
