/* A histogram from rows that come in any order, and perhaps before their type is known. */
#ifndef SPARSEHIST_LEDGER_H
#define SPARSEHIST_LEDGER_H

#include "histogram.h"

#define LEDGER_MOST_CHANNELS 65536

struct column {
    uint64_t *items;
    uint64_t size;
    uint64_t capacity;
};

/* The rows of one series. */
struct account {
    bool is_used;
    sparsehist_number_kind kind; /* that holds all the values so far */
    struct column values;        /* the bits of those numbers, a colour's side by side */
    struct column counts;
    uint64_t total;
    uint64_t skipped;
    bool has_nan;
};

/* Fill in the first three; the rest starts as zero. */
struct ledger {
    sparsehist_histogram *header; /* a type of 0 is guessed, and so are 0 channels */
    uint32_t components;
    uint32_t channels[KEY_MAX_PARTS]; /* of a colour's components */
    struct account *accounts;         /* by channel; a colour's is the first */
    uint32_t account_count;
};

/* Valid until the next call. NULL if memory is short. */
struct account *ledger_account(struct ledger *ledger, uint32_t channel);

/* If `type` is not 0, a number that it cannot hold fails at once. */
sparsehist_status account_add_value(struct account *account, sparsehist_number number,
                                    sparsehist_type type, sparsehist_error *error);
sparsehist_status account_add_count(struct account *account, uint64_t count,
                                    sparsehist_error *error);
void account_free(struct account *account);

/* Each account has `components` values for each count, and one at least is used. */
sparsehist_status ledger_finish(struct ledger *ledger, sparsehist_histogram **histogram,
                                sparsehist_error *error);
void ledger_free(struct ledger *ledger);

/* The widest type of a kind of which `components` make a key. */
sparsehist_type widest_type(sparsehist_number_kind kind, uint32_t components);

#endif
