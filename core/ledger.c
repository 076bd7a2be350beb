#include "ledger.h"

#include "base/error.h"
#include "base/number.h"
#include "base/shortest.h"
#include "text/numeral.h"
#include "type.h"

#include <math.h>
#include <stdlib.h>

static bool column_add(struct column *column, uint64_t item)
{
    if (column->size == column->capacity) {
        uint64_t capacity = column->capacity ? 2 * column->capacity : 16;
        uint64_t *items = reallocarray(column->items, capacity, sizeof *items);
        if (!items)
            return false;
        column->items = items;
        column->capacity = capacity;
    }
    column->items[column->size++] = item;
    return true;
}

struct account *ledger_account(struct ledger *ledger, uint32_t channel)
{
    if (channel >= ledger->account_count) {
        uint32_t count = 2 * channel + 1;
        struct account *accounts = reallocarray(ledger->accounts, count, sizeof *accounts);
        if (!accounts)
            return NULL;
        memset(accounts + ledger->account_count, 0,
               (count - ledger->account_count) * sizeof *accounts);
        ledger->accounts = accounts;
        ledger->account_count = count;
    }
    ledger->accounts[channel].is_used = true;
    return &ledger->accounts[channel];
}

/* Floats round. False if the type has no such value. */
static bool key_of_number(sparsehist_type type, sparsehist_number number, uint64_t *key)
{
    bool is_float = number.kind == SPARSEHIST_NUMBER_FLOAT;
    /* From 2^53 on, a float may be what is left of an integer with more digits. */
    if (is_float && !type_is_float(type) && fabs(number.as.f) >= 0x1p53)
        return false;
    bool was_infinite = is_float && isinf(number.as.f);
    if (is_float && type == SPARSEHIST_F32)
        number.as.f = float_of_decimal(number.as.f);
    struct nodata found = nodata_of_number(type, number);
    *key = found.key;
    return found.present &&
           (!type_is_float(type) || was_infinite || isfinite(number_of_key(type, *key).as.f));
}

static sparsehist_status fail_to_hold(sparsehist_type type, sparsehist_number number,
                                      sparsehist_error *error)
{
    return FAIL_MISMATCH(error, "the value %s is not one of the type %s",
                         number_as_text(number, SPARSEHIST_F64).text, sparsehist_type_name(type));
}

/* Whether a double stands for an integer: it is that, or prints as that. */
static bool double_keeps(sparsehist_number number)
{
    long double exact = fabsl(number_as_real(number));
    if ((double)exact == exact)
        return true;
    struct decimal decimal = shortest_decimal((double)exact, SPARSEHIST_F64);
    return decimal.digits * powl(10, decimal.exponent) == exact;
}

static sparsehist_status convert(sparsehist_number *number, sparsehist_number_kind kind,
                                 sparsehist_error *error)
{
    if (kind == SPARSEHIST_NUMBER_FLOAT && number->kind != kind) {
        if (!double_keeps(*number))
            return FAIL_MISMATCH(error, "no type holds both the value %s and fractions",
                                 number_as_text(*number, SPARSEHIST_U64).text);
        number->as.f = (double)number_as_real(*number);
    } else if (number->kind != kind && number->as.i < 0) {
        return FAIL_MISMATCH(error, "no type holds both the value %s and negative ones",
                             number_as_text(*number, SPARSEHIST_U64).text);
    }
    return SPARSEHIST_OK;
}

/* The kinds ascend from unsigned over signed to float. */
static sparsehist_status widen(struct account *account, sparsehist_number_kind kind,
                               sparsehist_error *error)
{
    for (uint64_t i = 0; kind > account->kind && i < account->values.size; i++) {
        sparsehist_number number = {account->kind, .as.u = account->values.items[i]};
        sparsehist_status status = convert(&number, kind, error);
        if (status)
            return status;
        account->values.items[i] = number.as.u;
    }
    account->kind = kind > account->kind ? kind : account->kind;
    return SPARSEHIST_OK;
}

sparsehist_status account_add_value(struct account *account, sparsehist_number number,
                                    sparsehist_type type, sparsehist_error *error)
{
    uint64_t key = 0;
    if (type && !key_of_number(type, number, &key))
        return fail_to_hold(type, number, error);
    number = type ? number_of_key(type, key) : number;
    sparsehist_status status = widen(account, number.kind, error);
    if (!status)
        status = convert(&number, account->kind, error);
    return status || column_add(&account->values, number.as.u) ? status : FAIL_MEMORY(error);
}

sparsehist_status account_add_count(struct account *account, uint64_t count,
                                    sparsehist_error *error)
{
    if (__builtin_add_overflow(account->total, count, &account->total))
        return FAIL(error, SPARSEHIST_ERROR_OVERFLOW, "the counts add up to more than 2^64 - 1");
    return column_add(&account->counts, count) ? SPARSEHIST_OK : FAIL_MEMORY(error);
}

void account_free(struct account *account)
{
    free(account->values.items);
    free(account->counts.items);
    *account = (struct account){0};
}

void ledger_free(struct ledger *ledger)
{
    for (uint32_t channel = 0; channel < ledger->account_count; channel++)
        account_free(&ledger->accounts[channel]);
    free(ledger->accounts);
    ledger->accounts = NULL;
    ledger->account_count = 0;
}

sparsehist_type widest_type(sparsehist_number_kind kind, uint32_t components)
{
    unsigned halvings = components > 4 ? 3 : components > 2 ? 2 : components - 1;
    if (kind == SPARSEHIST_NUMBER_FLOAT && halvings < 3)
        return SPARSEHIST_F64 - halvings;
    return (kind == SPARSEHIST_NUMBER_SIGNED ? SPARSEHIST_I64 : SPARSEHIST_U64) - 2 * halvings;
}

/* Turns the values into keys where they lie, and hands both columns over. */
static sparsehist_status close_account(struct account *account, struct series *series,
                                       sparsehist_error *error)
{
    uint64_t pixels;
    if (__builtin_add_overflow(account->total, account->skipped, &pixels))
        return FAIL(error, SPARSEHIST_ERROR_OVERFLOW, "the pixels add up to more than 2^64 - 1");
    struct tally tally = {account->values.items, account->counts.items, .total = account->total,
                          .saw_nan = account->has_nan};
    const uint64_t *next = account->values.items;
    for (uint64_t row = 0; row < account->counts.size; row++) {
        uint64_t packed = 0;
        for (uint32_t component = 0; component < series->shown.components; component++) {
            sparsehist_number number = {account->kind, .as.u = *next++};
            uint64_t key;
            if (!key_of_number(series->type, number, &key))
                return fail_to_hold(series->type, number, error);
            packed = packed << (type_bits(series->type) % 64) | key;
        }
        if (account->counts.items[row] > 0)
            tally_append(&tally, packed, account->counts.items[row]);
    }
    if (!tally_sort(&tally))
        return FAIL_MEMORY(error);
    tally_trim(&tally);
    *account = (struct account){0};
    series_adopt(series, tally, pixels);
    return SPARSEHIST_OK;
}

static sparsehist_status guess_type(struct ledger *ledger, sparsehist_type *type,
                                    sparsehist_error *error)
{
    sparsehist_number_kind kind = SPARSEHIST_NUMBER_UNSIGNED;
    for (uint32_t i = 0; i < ledger->account_count; i++)
        kind = ledger->accounts[i].kind > kind ? ledger->accounts[i].kind : kind;
    *type = widest_type(kind, ledger->components);
    sparsehist_status status = SPARSEHIST_OK;
    for (uint32_t i = 0; !status && i < ledger->account_count; i++)
        status = widen(&ledger->accounts[i], kind, error);
    return status;
}

sparsehist_status ledger_finish(struct ledger *ledger, sparsehist_histogram **histogram,
                                sparsehist_error *error)
{
    sparsehist_histogram header = *ledger->header;
    header.series_count = 0;
    for (uint32_t channel = 0; channel < ledger->account_count; channel++)
        header.series_count += ledger->accounts[channel].is_used;
    sparsehist_status status =
        header.format.type ? SPARSEHIST_OK : guess_type(ledger, &header.format.type, error);
    if (status)
        return status;
    if (ledger->components * type_bits(header.format.type) > 64)
        return FAIL_MISMATCH(error, "a colour has 64 bits at most, too few for %u channels of %s",
                             ledger->components, sparsehist_type_name(header.format.type));
    sparsehist_histogram *made = histogram_new(&header);
    if (!made)
        return FAIL_MEMORY(error);
    struct series *series = made->series;
    for (uint32_t channel = 0; !status && channel < ledger->account_count; channel++) {
        if (!ledger->accounts[channel].is_used)
            continue;
        *series = (struct series){.shown.components = ledger->components,
                                  .type = header.format.type,
                                  .channels = {channel}};
        if (header.key == SPARSEHIST_KEY_COLOR)
            memcpy(series->channels, ledger->channels, sizeof series->channels);
        status = close_account(&ledger->accounts[channel], series++, error);
    }
    if (status) {
        sparsehist_histogram_free(made);
        return status;
    }
    if (!made->format.channels)
        made->format.channels = histogram_implied_channels(made);
    *histogram = made;
    return SPARSEHIST_OK;
}
