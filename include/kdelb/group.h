/* Kernel sums over a group of processes, on any transport. <kdelb/mpi.h> supplies MPI as one. */
#ifndef KDELB_GROUP_H
#define KDELB_GROUP_H

#include <kdelb/kde.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sends input `sent` to rank `to` while it fills output `received` from rank `from`, as
 * MPI_Sendrecv does, and returns zero. Neither rank is the caller's own. Either size may be zero,
 * and the two ends of a message agree on its size. A nonzero return ends this rank's call at once
 * with KDELB_ERROR_CALLBACK; the transport must then release the other ranks itself. */
typedef int (*kdelb_exchange_fn)(void *user, size_t to, const void *sent, size_t sent_bytes,
                                 size_t from, void *received, size_t received_bytes);

typedef struct kdelb_group {
    size_t size;
    size_t rank, ranks; /* rank < ranks <= 2^20; all have the same byte order */
    kdelb_exchange_fn exchange;
    void *user;
} kdelb_group;

/* kdelb_kde_sum, called by every rank of the group together. Each brings a share of the sources and
 * of the targets, either of which may be empty, and gets its own targets' results over all ranks'
 * sources, under the same promise. Sources and weights never leave their rank.
 *
 * The kernel, the dimension, the number of weight columns, and the options other than the seed must
 * agree between ranks. The context and the arrays' types need not. `info` reports the tolerances
 * that were asked for, and the engine that served this rank's own share.
 *
 * A failure on any rank, a cancellation included, is returned on all of them, with the status and
 * the message of the lowest rank that failed. Only a faulty `group` is not shared. */
kdelb_status kdelb_group_sum(const kdelb_group *group, const kdelb_context *context,
                             const kdelb_kernel *kernel, kdelb_array sources, kdelb_array weights,
                             kdelb_array targets, const kdelb_kde_options *options, kdelb_array out,
                             kdelb_kde_info *info);

#ifdef __cplusplus
}
#endif
#endif
