#include "gpu/recording.h"

#include <stdlib.h>
#include <string.h>

static Command *append_command(Recording *recording, StepType type) {
    if (recording->count == recording->capacity) {
        const int capacity = 2 * recording->capacity + 64;
        Command *commands = realloc(recording->commands, (size_t)capacity * sizeof *commands);
        if (!commands)
            return NULL;
        memset(commands + recording->count, 0, (size_t)(capacity - recording->count) * sizeof *commands);
        recording->commands = commands;
        recording->capacity = capacity;
    }
    Command *command = &recording->commands[recording->count++];
    *command = (Command){.type = type, .items = command->items, .capacity = command->capacity};
    return command;
}

static Command *command_for(Recording *recording, StepType type) {
    for (int i = recording->position; i < recording->count; i++) {
        Command *command = &recording->commands[i];
        if (command->type.kind == type.kind && command->type.kernel == type.kernel)
            return command;
    }
    return append_command(recording, type);
}

static bool append_item(Command *command, const void *item) {
    const size_t used = (size_t)command->count * command->type.item_bytes;
    const size_t needed = used + command->type.item_bytes;
    if (needed > command->capacity) {
        char *items = realloc(command->items, 2 * needed);
        if (!items)
            return false;
        command->items = items;
        command->capacity = 2 * needed;
    }
    memcpy(command->items + used, item, command->type.item_bytes);
    command->count++;
    return true;
}

bool recording_add(Recording *recording, StepType type, const void *item) {
    Command *command = command_for(recording, type);
    if (!command || !append_item(command, item))
        return false;
    if (type.kind == STEP_KERNEL) {
        const Grid *grid = item;
        command->extent.width = max_i(command->extent.width, grid->width);
        command->extent.height = max_i(command->extent.height, grid->height);
    }
    recording->position = (int)(command - recording->commands) + 1;
    return true;
}

void recording_clear(Recording *recording) {
    recording->count = recording->position = 0;
}

void recording_free(Recording *recording) {
    for (int i = 0; i < recording->capacity; i++)
        free(recording->commands[i].items);
    free(recording->commands);
}
