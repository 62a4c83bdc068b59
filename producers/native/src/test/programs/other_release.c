/* A library whose private functions have HDF5's names and other parameters, and a program that calls them. */
#include <stdio.h>

#define SEVEN long a, long b, long c, long d, long e, long f, long g

long H5D__chunk_lookup(SEVEN), H5D__chunk_file_alloc(SEVEN), H5D__chunk_dest(SEVEN);

#ifdef PROGRAM
int main(void)
{
    printf("%ld %ld %ld\n", H5D__chunk_lookup(1, 2, 3, 4, 5, 6, 7), H5D__chunk_file_alloc(1, 2, 3, 4, 5, 6, 7),
           H5D__chunk_dest(1, 2, 3, 4, 5, 6, 7));
}
#else
long H5D__chunk_lookup(SEVEN)
{
    return (a + b + c + d + e + f + g) * 100000000000;
}

long H5D__chunk_file_alloc(SEVEN)
{
    return a + b + c + d + e + f + g;
}

long H5D__chunk_dest(SEVEN)
{
    return a + b + c + d + e + f + g;
}
#endif
