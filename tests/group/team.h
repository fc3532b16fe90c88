/* A group whose ranks are threads, each with an uneven share of one problem. */
#ifndef KDELB_TESTS_TEAM_H
#define KDELB_TESTS_TEAM_H

#include <pthread.h>
#include <stdio.h>

#include "tests/support/reference.h"

enum {
    MOST_MEMBERS = 5
};

typedef struct member {
    size_t rank;
    struct team *team;
    const kdelb_context *context;
    const kdelb_kernel *kernel;
    kdelb_array sources, weights, targets, out;
    kdelb_kde_options options;
    kdelb_kde_info info;
    kdelb_status status;
    char message[400];
    const void *posted;
    size_t posted_bytes;
} member;

typedef struct team {
    size_t ranks;
    member members[MOST_MEMBERS];
    pthread_barrier_t barrier;
} team;

/* All ranks exchange together, or the test hangs: that is a part of the contract too. */
static inline int exchange_in_memory(void *user, size_t to, const void *sent, size_t sent_bytes,
                                     size_t from, void *received, size_t received_bytes)
{
    member *self = user;
    const member *sender = &self->team->members[from];
    self->posted = sent;
    self->posted_bytes = sent_bytes;
    pthread_barrier_wait(&self->team->barrier);
    const bool is_sound = sender->posted_bytes == received_bytes && to != self->rank;
    memcpy(received, sender->posted, is_sound ? received_bytes : 0);
    pthread_barrier_wait(&self->team->barrier);
    return !is_sound;
}

static inline void *take_part(void *argument)
{
    member *self = argument;
    const kdelb_group group = {sizeof group, self->rank, self->team->ranks, exchange_in_memory,
                               self};
    self->status =
        kdelb_group_sum(&group, self->context, self->kernel, self->sources, self->weights,
                        self->targets, &self->options, self->out, &self->info);
    (void)snprintf(self->message, sizeof self->message, "%s", kdelb_last_error());
    return NULL;
}

/* Sources and targets are dealt in opposite orders, so that some ranks lack only one of them. */
static inline team team_for(size_t ranks, member whole)
{
    team crew = {.ranks = ranks};
    for (size_t rank = 0; rank < ranks; rank++) {
        member *self = &crew.members[rank];
        *self = whole;
        self->rank = rank;
        self->sources = share_of(whole.sources, rank, ranks);
        self->weights = share_of(whole.weights, rank, ranks);
        self->targets = share_of(whole.targets, ranks - 1 - rank, ranks);
        self->out = share_of(whole.out, ranks - 1 - rank, ranks);
        self->info.size = sizeof self->info;
    }
    return crew;
}

/* Returns the status on which all ranks agree. This thread is rank 0. */
static inline kdelb_status team_run(team *crew)
{
    pthread_t threads[MOST_MEMBERS] = {0};
    pthread_barrier_init(&crew->barrier, NULL, (unsigned)crew->ranks);
    for (size_t rank = 0; rank < crew->ranks; rank++) {
        crew->members[rank].team = crew;
    }
    for (size_t rank = 1; rank < crew->ranks; rank++) {
        assert_int_equal(pthread_create(&threads[rank], NULL, take_part, &crew->members[rank]), 0);
    }
    take_part(crew->members);
    for (size_t rank = 1; rank < crew->ranks; rank++) {
        assert_int_equal(pthread_join(threads[rank], NULL), 0);
        assert_int_equal(crew->members[rank].status, crew->members->status);
        if (crew->members->status != KDELB_OK) {
            assert_string_equal(crew->members[rank].message, crew->members->message);
        }
    }
    pthread_barrier_destroy(&crew->barrier);
    return crew->members->status;
}

#endif
