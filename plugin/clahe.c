/* sparsehist:clahe */
#include "properties.h"

typedef struct SparsehistClahe {
    SparsehistOperation parent;
    double clip;
    gint columns;
    gint rows;
    gint bins;
    range_properties range;
} SparsehistClahe;

typedef SparsehistOperationClass SparsehistClaheClass;

// NOLINTNEXTLINE(performance-no-int-to-ptr): inside GObject's macro
G_DEFINE_TYPE(SparsehistClahe, sparsehist_clahe, sparsehist_operation_get_type())

static void add_properties(SparsehistClaheClass *class)
{
    static const GEnumValue ranges[] = {
        {SPARSEHIST_RANGE_DEFAULT, "Automatic", "auto"},
        {SPARSEHIST_RANGE_FULL, "Black to white", "full"},
        RANGE_CHOICES_WITH_ENDS,
        {0, NULL, NULL},
    };
    const property clip = {"clip", "Clip limit", "Higher gives more local contrast, and more noise",
                           offsetof(SparsehistClahe, clip), NULL};
    const property columns = {"tiles-x", "Tiles across", "More tiles bring out smaller features",
                              offsetof(SparsehistClahe, columns), NULL};
    const property rows = {"tiles-y", "Tiles down", "More tiles bring out smaller features",
                           offsetof(SparsehistClahe, rows), NULL};
    const property bins = {"bins", "Bins",
                           "Straight pieces in each tile's curve; no level is lost with few",
                           offsetof(SparsehistClahe, bins), NULL};
    const bounds tiles = {8, 1, 65536, 1, 32, 1.5, 0};

    property_add_double(class, clip, (bounds){2, 1, 65536, 1, 16, 2, 2});
    gegl_param_spec_set_property_key(property_add_int(class, columns, tiles), "axis", "x");
    gegl_param_spec_set_property_key(property_add_int(class, rows, tiles), "axis", "y");
    property_add_int(class, bins, (bounds){256, 1, 65536, 16, 1024, 2, 0});
    property_add_range(class, ranges, "The values that the bins cover",
                       offsetof(SparsehistClahe, range));
    property_add_shared(class, SPARSEHIST_COLOR_TONE);
}

static void fill_options(const SparsehistOperation *operation, operation_options *options)
{
    const SparsehistClahe *self = (const SparsehistClahe *)operation;
    options->range = range_in_format(&self->range, operation->image.format);
    options->clahe = (sparsehist_clahe_options){.size = sizeof options->clahe,
                                                .bins = (uint32_t)self->bins,
                                                .columns = (uint32_t)self->columns,
                                                .rows = (uint32_t)self->rows,
                                                .clip = self->clip,
                                                .range = &options->range};
    options->transform.clahe = &options->clahe;
}

static void sparsehist_clahe_init(SparsehistClahe *self G_GNUC_UNUSED)
{
}

static void sparsehist_clahe_class_init(SparsehistClaheClass *class)
{
    add_properties(class);
    class->kind = SPARSEHIST_OPERATION_CLAHE;
    class->auto_color = SPARSEHIST_COLOR_VALUE;
    class->fill_options = fill_options;
    // clang-format off
    gegl_operation_class_set_keys(GEGL_OPERATION_CLASS(class),
        "name",               "sparsehist:clahe",
        "title",              "Local Contrast (CLAHE)",
        "categories",         "color:enhance",
        "description",        "Equalize each part of the image by itself, with limited contrast, "
                              "to bring out detail in shadows and highlights at once",
        "position-dependent", "true",
        "gimp:menu-path",     MENU_PATH,
        "gimp:menu-label",    "Local Contrast (CLAHE)...",
        NULL);
    // clang-format on
}
