// The README's sum, as a C++ program would write it.
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <vector>

#include <kdelb/kdelb.h>

static void check(kdelb_status status)
{
    if (status != KDELB_OK) {
        throw std::runtime_error(kdelb_last_error());
    }
}

static kdelb_array rows_of(const std::vector<double> &values, size_t cols)
{
    return kdelb_f64(values.data(), values.size() / cols, cols);
}

int main()
{
    kdelb_kernel *made = nullptr;
    check(kdelb_kernel_new(KDELB_KERNEL_GAUSSIAN, 0.5, 0, &made));
    const std::unique_ptr<kdelb_kernel, decltype(&kdelb_kernel_free)> kernel(made,
                                                                             kdelb_kernel_free);
    std::vector<double> sums(2);
    check(kdelb_kde_sum(nullptr, kernel.get(), rows_of({0, 0, 1, 0, 2, 0}, 2),
                        rows_of({1, 2, 3}, 1), rows_of({0, 0, 1, 1}, 2), nullptr, rows_of(sums, 1),
                        nullptr));
    std::printf("%f %f\n", sums[0], sums[1]);
}
