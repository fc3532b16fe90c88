/* Prints the outcome of one sum. With LATER, both structs end in a field that the library lacks. */
#include <stdio.h>

#include <kdelb/kdelb.h>

int main(void)
{
    const double point = 0;
    double sum = 0;
    kdelb_kernel *kernel = NULL;
    kdelb_kde_options options = {.size = sizeof options, .eps = 1e-9};
    kdelb_kde_info info = {.size = sizeof info};
#if defined(LATER)
    options.later = LATER;
    info.later = 77;
#endif
    kdelb_kernel_new(KDELB_KERNEL_GAUSSIAN, 1, 0, &kernel);
    const kdelb_array points = kdelb_f64(&point, 1, 1);
    const kdelb_status status = kdelb_kde_sum(NULL, kernel, points, kdelb_none(), points, &options,
                                              kdelb_f64(&sum, 1, 1), &info);
    kdelb_kernel_free(kernel);
    printf("%s ", kdelb_status_name(status));
    if (status != KDELB_OK) {
        printf("%s", kdelb_last_error());
    } else {
        printf("%.1f %s", sum, kdelb_kde_method_name(info.method));
    }
#if defined(LATER)
    printf(" %d", (int)info.later);
#endif
    return 0;
}
