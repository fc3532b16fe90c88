#include "src/kde/engine.h"

static kdelb_status admit(scope *call, const problem *task)
{
    (void)task;
    return FAIL(call, KDELB_ERROR_UNSUPPORTED, "the grid method is not built yet");
}

const engine GRID_ENGINE = {.admit = admit};
