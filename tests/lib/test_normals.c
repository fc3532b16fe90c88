#include "lib/numeric/normal_quantile.h"
#include "lib/numeric/random.h"
#include "tests/support/support.h"

static double upper_tail(double x)
{
    return erfc(x / M_SQRT2) / 2;
}

static double density(double x)
{
    return exp(-x * x / 2) / sqrt(2 * M_PI);
}

TEST(quantiles_invert_the_distribution)
{
    enum {
        COUNT = 3001
    };
    uint64_t seed = 1;
    double probabilities[COUNT];
    double quantiles[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        const double tail = pow(10, (i % 4 == 1 ? -300 : -15) * uniform(&seed)) / 2;
        probabilities[i] = quantiles[i] = i % 4 == 0   ? uniform(&seed)
                                          : i % 4 == 3 ? 1 - tail
                                                       : tail;
    }
    normal_quantiles(quantiles, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        const double size = fabs(quantiles[i]);
        const double miss = upper_tail(size) - fmin(probabilities[i], 1 - probabilities[i]);
        assert_near(miss / density(size), 0, 1e-14 * size + 1e-15);
        assert_true((quantiles[i] > 0) == (probabilities[i] > 0.5));
    }
}

TEST(normals_are_the_quantiles_of_the_streams_uniforms)
{
    random_stream together = random_start_at(1, 2, 3, 4);
    random_stream singly = together;
    for (size_t count = 0; count < 80; count++) {
        double normals[80];
        random_normals(&together, count, normals);
        for (size_t i = 0; i < count; i++) {
            assert_near(upper_tail(-normals[i]), random_uniform(&singly), 1e-15);
        }
    }
}

/* Kolmogorov's distance from the distribution, on a grid. */
TEST(truncated_normals_follow_their_law)
{
    enum {
        COUNT = 20000,
        CELLS = 20
    };
    const double sides[][2] = {{-1, 3},  {-0.1, 2},        {0, INFINITY},  {0.5, 0.7},
                               {25, 26}, {-INFINITY, -30}, {1, 1 + 1e-10}, {-2.2, -0.1}};
    random_stream stream = random_start(0, 0);
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const double sign = sides[i][1] < 0 ? -1 : 1;
        const double ends[2] = {upper_tail(sign * sides[i][0]), upper_tail(sign * sides[i][1])};
        size_t cells[CELLS + 1] = {0};
        for (size_t draw = 0; draw < COUNT; draw++) {
            const double x =
                random_truncated_normal(&stream, 1, 2, 1 + 2 * sides[i][0], 1 + 2 * sides[i][1]);
            assert_true(x >= 1 + 2 * sides[i][0] && x <= 1 + 2 * sides[i][1]);
            const double share = (upper_tail(sign * (x - 1) / 2) - ends[0]) / (ends[1] - ends[0]);
            cells[(size_t)(fmin(fmax(share, 0), 1) * CELLS)]++;
        }
        size_t below = 0;
        for (size_t cell = 0; cell < CELLS; cell++) {
            below += cells[cell];
            assert_near((double)below / COUNT, (double)(cell + 1) / CELLS, 2 / sqrt(COUNT));
        }
    }
}

RUN_TESTS(CASE(quantiles_invert_the_distribution),
          CASE(normals_are_the_quantiles_of_the_streams_uniforms),
          CASE(truncated_normals_follow_their_law))
