/* A decoded kernel: what load/ makes and execute/ runs. */
#ifndef PTX_KERNEL_H
#define PTX_KERNEL_H

#include "support.h"

#define WARP_SIZE 32

/* One bit for each thread of a warp. */
typedef uint32_t lane_mask;

/* A register of a whole warp. The bits above a value's width are junk, so readers widen(). */
struct row {
    uint64_t lane[WARP_SIZE];
    lane_mask undefined; /* values that stem from memory that was never written */
};

/* A register's number, or the complement of a constant's. */
typedef int32_t operand;
#define CONSTANT_ZERO (~0)

enum fixed_register {
    REGISTER_DISCARD,
    REGISTER_CARRY,
    REGISTER_THREAD, /* this and the next three are x, y and z */
    REGISTER_BLOCK_SIZE = REGISTER_THREAD + 3,
    REGISTER_BLOCK = REGISTER_BLOCK_SIZE + 3,
    REGISTER_GRID_SIZE = REGISTER_BLOCK + 3,
    REGISTER_WARP = REGISTER_GRID_SIZE + 3,
    REGISTER_LANE,
    REGISTER_LANES_EQ,
    REGISTER_LANES_LT,
    REGISTER_LANES_LE,
    REGISTER_LANES_GT,
    REGISTER_LANES_GE,
    REGISTER_DYNAMIC_SHARED,
    FIXED_REGISTERS,
};

enum kind {
    UNTYPED = 1,
    UNSIGNED = 2,
    SIGNED = 4,
    REAL = 8,
    PREDICATE = 16,
    INTEGER = UNSIGNED | SIGNED,
    NUMBER = INTEGER | REAL,
};

struct type {
    uint8_t kind;
    uint8_t bits;
};

enum space {
    SPACE_GENERIC,
    SPACE_SHARED,
    SPACE_LOCAL,
    SPACE_PARAMETER,
    SPACE_GLOBAL, /* constant memory too */
};

/* In the shared, local and parameter spaces, variable n lies at (n + 1) << VARIABLE_SHIFT, so an
 * overrun never reaches a neighbour. A generic address has its space above WINDOW_SHIFT. */
#define VARIABLE_SHIFT 20
#define WINDOW_SHIFT 52

enum form {
    FORM_VALUE,        /* the first operand is the result */
    FORM_VALUES,       /* the first operand is one result or several */
    FORM_EFFECT,       /* no result */
    FORM_COLLECTIVE,   /* has results, and waits for the lanes that its last operand names */
    FORM_WARP_BARRIER, /* waits likewise, but they may be at another such instruction */
    FORM_BARRIER,      /* waits for the block */
    FORM_BARRIER_VOTE, /* likewise, and has a result */
    FORM_BRANCH,
    FORM_EXIT,
};

struct warp;
struct instruction;
typedef void handler(struct warp *warp, const struct instruction *in, lane_mask lanes);

struct location {
    uint32_t file;
    uint32_t line;
};

#define MAX_OUTPUTS 4
#define MAX_INPUTS 5

struct instruction {
    handler *run;
    enum form form;
    enum space space;
    struct type type;
    struct type source_type; /* of a conversion */
    int rounding;            /* an FE_ constant */
    bool rounds_to_integer;
    bool synchronizes; /* a volatile, relaxed, acquiring or releasing access */
    bool guarded;
    bool guard_negated;
    uint8_t output_count;
    uint8_t input_count;
    operand guard;
    operand outputs[MAX_OUTPUTS];
    operand inputs[MAX_INPUTS];
    int32_t offsets[MAX_INPUTS]; /* added to the inputs that are addresses */
    uint32_t target;
    struct location location;
    uint32_t text_offset; /* of a character of its statement in the PTX */
};

/* A row of the instruction set. The name lacks the modifiers that load/mnemonic.c understands. */
struct opcode {
    const char *name;
    unsigned kinds;
    enum form form;
    handler *run;
};

const struct opcode *ptx_find_opcode(const char *name, enum kind kind);

struct variable {
    const char *declaration; /* tells it from others */
    size_t offset;
    size_t size;
};

struct layout {
    struct variable *variables;
    size_t count;
    size_t size;
};

/* The shared variable that every `extern __shared__` array names. It lies after the others. */
#define DYNAMIC_VARIABLE 0

struct kernel {
    char *name;
    bool from_library;  /* of CUB or Thrust */
    char *const *files; /* by the numbers in locations */
    uint8_t *reached;   /* by text_offset; NULL unless coverage is recorded */

    struct instruction *code;
    size_t code_count;
    struct row *constants;
    size_t constant_count;
    size_t register_count;

    struct layout shared;
    struct layout local;
    struct layout parameters;
    uint64_t max_threads; /* from __launch_bounds__, or 0 */
};

#endif
