// SPDX-License-Identifier: MIT
/* Passes a .npy file through tcim-run's reader and writer, as a filter. */
#include <err.h>
#include <stdlib.h>

#include "../../tools/run/npy.h"

/* Unlike the sanitizers' exit status. */
#define EXIT_REFUSED 3

int main(void)
{
	char error[NPY_ERROR_SIZE];
	struct npy_array array;

	if (!npy_read(stdin, &array, error))
		errx(EXIT_REFUSED, "%s", error);
	if (!npy_write(stdout, &array) || fflush(stdout))
		err(EXIT_FAILURE, "cannot write");
	free(array.data);
	return 0;
}
