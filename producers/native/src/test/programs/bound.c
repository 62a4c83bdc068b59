/* Says how many cores its threads may use, after OpenMP has bound the first. */
#include <omp.h>
#include <stdio.h>

int main(void)
{
    printf("%d places\n", omp_get_num_places());
    return 0;
}
