#ifndef PTX_FATBIN_H
#define PTX_FATBIN_H

/* A copy of the PTX in what an object file passes to __cudaRegisterFatBinary. Free it. */
char *ptx_fatbin_text(const void *wrapper);

#endif
