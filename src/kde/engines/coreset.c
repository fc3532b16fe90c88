#include "src/kde/engine.h"

static kdelb_status admit(scope *call, const problem *task)
{
    (void)task;
    return FAIL(call, KDELB_ERROR_UNSUPPORTED, "the coreset method is not built yet");
}

const engine CORESET_ENGINE = {.admit = admit};
