/* Turns a sample type into a constant, so that the rules fold down to that type's instructions. */
#ifndef SPARSEHIST_CPU_EACH_TYPE_H
#define SPARSEHIST_CPU_EACH_TYPE_H

#include <sparsehist.h>

/* The value of function(type, ...), from a copy of a SPECIALISED function for each type. */
#define FOR_TYPE(type, function, ...)                                   \
    ((type) == SPARSEHIST_U8    ? function(SPARSEHIST_U8, __VA_ARGS__)  \
     : (type) == SPARSEHIST_I8  ? function(SPARSEHIST_I8, __VA_ARGS__)  \
     : (type) == SPARSEHIST_U16 ? function(SPARSEHIST_U16, __VA_ARGS__) \
     : (type) == SPARSEHIST_I16 ? function(SPARSEHIST_I16, __VA_ARGS__) \
     : (type) == SPARSEHIST_U32 ? function(SPARSEHIST_U32, __VA_ARGS__) \
     : (type) == SPARSEHIST_I32 ? function(SPARSEHIST_I32, __VA_ARGS__) \
     : (type) == SPARSEHIST_U64 ? function(SPARSEHIST_U64, __VA_ARGS__) \
     : (type) == SPARSEHIST_I64 ? function(SPARSEHIST_I64, __VA_ARGS__) \
     : (type) == SPARSEHIST_F16 ? function(SPARSEHIST_F16, __VA_ARGS__) \
     : (type) == SPARSEHIST_F32 ? function(SPARSEHIST_F32, __VA_ARGS__) \
                                : function(SPARSEHIST_F64, __VA_ARGS__))

#endif
