/* sparsehist:clahe */
#include "bridge.h"
#include "properties.h"

typedef struct SparsehistClahe {
    SparsehistOperation parent;
    double clip;
    gint columns;
    gint rows;
    gint bins;
    range_properties range;

    /* What the tiles were counted with, and their counts, which serve every clip limit. */
    tiler_recipe recipe;
    sparsehist_range counted_range;
    sparsehist_tiler *counts;
} SparsehistClahe;

typedef SparsehistOperationClass SparsehistClaheClass;

// NOLINTNEXTLINE(performance-no-int-to-ptr): inside GObject's macro
G_DEFINE_TYPE(SparsehistClahe, sparsehist_clahe, sparsehist_operation_get_type())

static void add_properties(SparsehistClaheClass *class)
{
    static const GEnumValue ranges[] = {
        {SPARSEHIST_RANGE_DEFAULT, "Automatic", "auto"},
        {SPARSEHIST_RANGE_FULL, "Black to white", "full"},
        {SPARSEHIST_RANGE_VALUES, "Between values", "values"},
        {0, NULL, NULL},
    };
    const property clip = {"clip",
                           "Clip limit",
                           "Higher gives more local contrast, and more noise",
                           offsetof(SparsehistClahe, clip),
                           STALE_CURVE,
                           NULL};
    const property columns = {"tiles-x",
                              "Tiles across",
                              "More tiles bring out smaller features",
                              offsetof(SparsehistClahe, columns),
                              STALE_SECOND_PASS,
                              NULL};
    const property rows = {"tiles-y",
                           "Tiles down",
                           "More tiles bring out smaller features",
                           offsetof(SparsehistClahe, rows),
                           STALE_SECOND_PASS,
                           NULL};
    const property bins = {"bins",
                           "Bins",
                           "Straight pieces in each tile's curve; no level is lost with few",
                           offsetof(SparsehistClahe, bins),
                           STALE_SECOND_PASS,
                           NULL};
    const bounds tiles = {8, 1, 65536, 1, 32, 1.5, 0};

    property_add_double(class, clip, (bounds){2, 1, 65536, 1, 16, 2, 2});
    gegl_param_spec_set_property_key(property_add_int(class, columns, tiles), "axis", "x");
    gegl_param_spec_set_property_key(property_add_int(class, rows, tiles), "axis", "y");
    property_add_int(class, bins, (bounds){256, 1, 65536, 16, 1024, 2, 0});
    property_add_range(class, ranges, "The values that the bins cover",
                       offsetof(SparsehistClahe, range), STALE_SECOND_PASS);
    property_add_shared(class);
}

static sparsehist_status count_tiles(SparsehistOperation *operation, const survey *input,
                                     sparsehist_error *error)
{
    SparsehistClahe *self = (SparsehistClahe *)operation;
    const GeglRectangle *box = &input->image.box;
    self->counted_range = range_between(self->range.kind, self->range.low, self->range.high);
    self->recipe = (tiler_recipe){
        .histogram = input->histogram,
        .page = input->format,
        .clahe = {.size = sizeof self->recipe.clahe,
                  .bins = (uint32_t)self->bins,
                  .columns = (uint32_t)MIN(self->columns, box->width),
                  .rows = (uint32_t)MIN(self->rows, box->height),
                  .range = &self->counted_range},
        .options = &input->options,
    };
    self->recipe.page.width = (uint64_t)box->width;
    self->recipe.page.height = (uint64_t)box->height;
    g_clear_pointer(&self->counts, sparsehist_tiler_free);
    return bridge_count_tiles(input->cuda, &input->image, &self->recipe, &self->counts, error);
}

static sparsehist_status draw(SparsehistOperation *operation, const survey *input G_GNUC_UNUSED,
                              const GeglRectangle *page, sparsehist_curve **curve,
                              sparsehist_error *error)
{
    const SparsehistClahe *self = (SparsehistClahe *)operation;
    if (!self->counts)
        return SPARSEHIST_OK; /* why has been reported */
    tiler_recipe recipe = self->recipe;
    recipe.clahe.clip = self->clip;
    /* A thumbnail with fewer pixels than tiles would get another grid. */
    recipe.page.width = MAX((uint64_t)page->width, recipe.clahe.columns);
    recipe.page.height = MAX((uint64_t)page->height, recipe.clahe.rows);

    sparsehist_tiler *tiler;
    sparsehist_status status = tiler_from_recipe(NULL, &recipe, &tiler, error);
    if (!status)
        status = sparsehist_tiler_merge(tiler, self->counts, error);
    if (!status)
        status = sparsehist_tiler_finish(tiler, curve, error);
    sparsehist_tiler_free(tiler);
    return status;
}

static void sparsehist_clahe_init(SparsehistClahe *self G_GNUC_UNUSED)
{
}

static void finalize(GObject *object)
{
    sparsehist_tiler_free(((SparsehistClahe *)object)->counts);
    G_OBJECT_CLASS(sparsehist_clahe_parent_class)->finalize(object);
}

static void sparsehist_clahe_class_init(SparsehistClaheClass *class)
{
    add_properties(class);
    G_OBJECT_CLASS(class)->finalize = finalize;
    class->kind = SPARSEHIST_OPERATION_CLAHE;
    class->redraws = TRUE;
    class->depends_on_position = TRUE;
    class->second_pass = count_tiles;
    class->draw = draw;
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
