/* Declaring the properties of an operation. Saved files hold their names, and the values of enums
 * as numbers, so neither may change. */
#ifndef SPARSEHIST_PLUGIN_PROPERTIES_H
#define SPARSEHIST_PLUGIN_PROPERTIES_H

#include "operation.h"

typedef struct property {
    const char *name;
    const char *label;
    const char *help;
    size_t offset;       /* of its field in the operation */
    const char *visible; /* when GIMP shows it; NULL for always */
} property;

typedef struct bounds {
    double initial;
    double lowest;
    double highest;
    double slider_lowest;
    double slider_highest;
    double slider_gamma; /* above 1 gives low values more of the slider */
    int digits;
} bounds;

/* Dialogs list the properties in the order in which they are added. */
void property_add_double(SparsehistOperationClass *class, property about, bounds limits);
GParamSpec *property_add_int(SparsehistOperationClass *class, property about, bounds limits);

/* `range`, `range-low` and `range-high`. */
typedef struct range_properties {
    gint kind; /* a sparsehist_range_kind */
    double low;
    double high;
} range_properties;

/* `choices` start with the default, and last as long as the class. */
void property_add_range(SparsehistOperationClass *class, const GEnumValue *choices,
                        const char *help, size_t offset);
sparsehist_range range_between(gint kind, double low, double high);

/* `amount`, `color`, `linear` and `device`. Returns `color`. */
GParamSpec *property_add_shared(SparsehistOperationClass *class);

#endif
