#include "src/kde/engine.h"

static kdelb_status admit(scope *call, const problem *task)
{
    (void)task;
    return FAIL(call, KDELB_ERROR_UNSUPPORTED, "the polynomial method is not built yet");
}

const engine POLYNOMIAL_ENGINE = {.admit = admit};
