#include <kdelb/mpi.h>

#include "lib/call/parallel.h"

enum {
    MESSAGE_BYTES = 1 << 30 /* MPI counts in int */
};

static int exchange(void *user, size_t to, const void *sent, size_t sent_bytes, size_t from,
                    void *received, size_t received_bytes)
{
    int failure = MPI_SUCCESS;
    for (size_t done = 0; !failure && done < size_max(sent_bytes, received_bytes);
         done += MESSAGE_BYTES) {
        const size_t out = size_min(done, sent_bytes);
        const size_t in = size_min(done, received_bytes);
        failure =
            MPI_Sendrecv((const char *)sent + out, (int)size_min(sent_bytes - out, MESSAGE_BYTES),
                         MPI_BYTE, out < sent_bytes ? (int)to : MPI_PROC_NULL, 0,
                         (char *)received + in, (int)size_min(received_bytes - in, MESSAGE_BYTES),
                         MPI_BYTE, in < received_bytes ? (int)from : MPI_PROC_NULL, 0,
                         *(MPI_Comm *)user, MPI_STATUS_IGNORE);
    }
    return failure;
}

static bool is_usable(MPI_Comm comm)
{
    int has_started = 0;
    int has_ended = 0;
    int is_between_groups = 0;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    return has_started && !has_ended && comm != MPI_COMM_NULL &&
           MPI_Comm_test_inter(comm, &is_between_groups) == MPI_SUCCESS && !is_between_groups;
}

kdelb_status kdelb_mpi_sum(MPI_Comm comm, const kdelb_context *context, const kdelb_kernel *kernel,
                           kdelb_array sources, kdelb_array weights, kdelb_array targets,
                           const kdelb_kde_options *options, kdelb_array out, kdelb_kde_info *info)
{
    MPI_Comm own = MPI_COMM_NULL;
    int rank = 0;
    int ranks = 0; /* left so, it is refused with a message */
    if (is_usable(comm) && MPI_Comm_dup(comm, &own) == MPI_SUCCESS) {
        MPI_Comm_rank(own, &rank);
        MPI_Comm_size(own, &ranks);
    }
    const kdelb_group group = {sizeof group, (size_t)rank, (size_t)ranks, exchange, &own};
    const kdelb_status status =
        kdelb_group_sum(&group, context, kernel, sources, weights, targets, options, out, info);
    if (ranks > 0) {
        MPI_Comm_free(&own);
    }
    return status;
}
