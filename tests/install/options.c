/* Prints the commands and their option tables as JSON, for scripts/manuals. */
#include <jansson.h>
#include <stdlib.h>

#include "cmd/netproof/commands.h"

static json_t *option_json(const struct option_def *def)
{
    json_t *choices = json_array();
    for (size_t i = 0; def->choices && i < def->choices->count; i++)
        if (def->choices->items[i])
            json_array_append_new(choices, json_string(def->choices->items[i]));
    const char letter[] = { def->letter, '\0' };
    return json_pack("{ss ss ss ss so}", "name", def->name ? def->name : "", "letter", letter,
                     "value", def->value ? def->value : "", "help", def->help, "choices", choices);
}

static json_t *command_json(const struct command *command)
{
    json_t *groups = json_array();
    for (size_t i = 0; i < command->option_count; i++) {
        const struct option_group *group = command->options[i].group;
        json_t *options = json_array();
        for (size_t row = 0; row < group->count; row++)
            json_array_append_new(options, option_json(&group->options[row]));
        json_array_append_new(groups,
                              json_pack("{ss so}", "title", group->title, "options", options));
    }
    return json_pack("{ss ss ss ss so}", "name", command->name, "operands",
                     command->operands ? command->operands : "", "summary", command->summary,
                     "examples", command->examples, "groups", groups);
}

int main(void)
{
    json_t *all = json_array();
    int status = 0;
    for (size_t i = 0; i < command_count; i++)
        status |= json_array_append_new(all, command_json(commands[i]));
    status |= json_dumpf(all, stdout, JSON_INDENT(1));
    json_decref(all);
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
