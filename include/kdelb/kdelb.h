/* All of libkdelb, except <kdelb/mpi.h>. */
#ifndef KDELB_KDELB_H
#define KDELB_KDELB_H

#include <kdelb/array.h>
#include <kdelb/closest_pair.h>
#include <kdelb/core.h>
#include <kdelb/counting.h>
#include <kdelb/density.h>
#include <kdelb/group.h>
#include <kdelb/hard.h>
#include <kdelb/kde.h>
#include <kdelb/kernel.h>
#include <kdelb/oracle.h>
#include <kdelb/orthogonal.h>
#include <kdelb/potential.h>
#include <kdelb/reduction.h>
#include <kdelb/sampler.h>
#include <kdelb/schur.h>

#endif
