/* Kernel sums over MPI. This is in libkdelb_mpi, and <kdelb/kdelb.h> does not include it. */
#ifndef KDELB_MPI_H
#define KDELB_MPI_H

#include <mpi.h>

#include <kdelb/group.h>

#ifdef __cplusplus
extern "C" {
#endif

/* kdelb_group_sum, as a collective call on the intracommunicator `comm`. Only the calling thread
 * uses MPI, so MPI_THREAD_FUNNELED is enough, and its messages cannot meet the caller's. */
kdelb_status kdelb_mpi_sum(MPI_Comm comm, const kdelb_context *context, const kdelb_kernel *kernel,
                           kdelb_array sources, kdelb_array weights, kdelb_array targets,
                           const kdelb_kde_options *options, kdelb_array out, kdelb_kde_info *info);

#ifdef __cplusplus
}
#endif
#endif
