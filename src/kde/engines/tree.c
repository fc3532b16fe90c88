#include "src/kde/engine.h"

static kdelb_status admit(scope *call, const problem *task)
{
    (void)task;
    return FAIL(call, KDELB_ERROR_UNSUPPORTED, "the tree method is not built yet");
}

const engine TREE_ENGINE = {.admit = admit};
