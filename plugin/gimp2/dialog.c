/* A dialog with a preview, made from the operation's properties. */
#include "filter.h"

#include <libgimp/gimpui.h>

enum {
    RESPONSE_RESET = 1,
    PREVIEW_WIDTH = 560,
    PREVIEW_HEIGHT = 400,
};

typedef struct dialog {
    filter *filter;
    GtkWidget *preview;
    GtkTable *table;
    gint rows;
} dialog;

static void draw_preview(GimpPreview *preview, const filter *self)
{
    GeglRectangle shown = {0};
    int left, top, right, bottom;
    gimp_preview_get_size(preview, &shown.width, &shown.height);
    gimp_preview_untransform(preview, 0, 0, &left, &top);
    gimp_preview_untransform(preview, shown.width, shown.height, &right, &bottom);
    const double scale = MAX((double)shown.width / MAX(right - left, 1),
                             (double)shown.height / MAX(bottom - top, 1));
    shown.x = (int)(left * scale);
    shown.y = (int)(top * scale);

    static const char *const formats[2][2] = {{"Y' u8", "Y'A u8"}, {"R'G'B' u8", "R'G'B'A u8"}};
    const Babl *format = babl_format(
        formats[!!gimp_drawable_is_rgb(self->drawable)][!!gimp_drawable_has_alpha(self->drawable)]);
    const int row = shown.width * babl_format_get_bytes_per_pixel(format);
    guchar *pixels = g_malloc0_n(shown.height, row);
    gegl_node_blit(self->node, scale, &shown, format, pixels, row, GEGL_BLIT_DEFAULT);
    gimp_preview_draw_buffer(preview, pixels, row);
    g_free(pixels);
}

/* ---- A row for each property -------------------------------------------------------------- */

static void add_slider(dialog *self, GParamSpec *spec, const char *label)
{
    GObject *settings = self->filter->settings;
    if (GEGL_IS_PARAM_SPEC_INT(spec)) {
        const GeglParamSpecInt *ui = GEGL_PARAM_SPEC_INT(spec);
        gimp_prop_scale_entry_new(settings, spec->name, self->table, 0, self->rows, label,
                                  ui->ui_step_small, ui->ui_step_big, 0, TRUE, ui->ui_minimum,
                                  ui->ui_maximum);
    } else {
        const GeglParamSpecDouble *ui = GEGL_PARAM_SPEC_DOUBLE(spec);
        gimp_prop_scale_entry_new(settings, spec->name, self->table, 0, self->rows, label,
                                  ui->ui_step_small, ui->ui_step_big, ui->ui_digits, TRUE,
                                  ui->ui_minimum, ui->ui_maximum);
    }
}

static void add_labelled(dialog *self, const char *label, GtkWidget *widget)
{
    gimp_table_attach_aligned(self->table, 0, self->rows, label, 0, 0.5F, widget, 2, FALSE);
}

static void on_choice(GimpIntComboBox *menu, GObject *settings)
{
    gint value;
    if (gimp_int_combo_box_get_active(menu, &value))
        g_object_set(settings, gtk_widget_get_name(GTK_WIDGET(menu)), value, NULL);
}

static void show_choice(GObject *settings, GParamSpec *spec, GimpIntComboBox *menu)
{
    gint value;
    g_object_get(settings, spec->name, &value, NULL);
    gimp_int_combo_box_set_active(menu, value);
}

static GtkWidget *menu_new(GObject *settings, GParamSpec *spec)
{
    GtkWidget *menu = g_object_new(GIMP_TYPE_INT_COMBO_BOX, "name", spec->name, NULL);
    const GEnumValue *choice = G_PARAM_SPEC_ENUM(spec)->enum_class->values;
    for (; choice->value_name; choice++)
        if (enum_allows(spec, choice->value))
            gimp_int_combo_box_append(GIMP_INT_COMBO_BOX(menu), GIMP_INT_STORE_VALUE, choice->value,
                                      GIMP_INT_STORE_LABEL, choice->value_name, -1);
    show_choice(settings, spec, GIMP_INT_COMBO_BOX(menu));
    g_autofree char *notify = g_strconcat("notify::", spec->name, NULL);
    g_signal_connect_object(settings, notify, G_CALLBACK(show_choice), menu, 0);
    g_signal_connect(menu, "changed", G_CALLBACK(on_choice), settings);
    gimp_help_set_help_data(menu, g_param_spec_get_blurb(spec), NULL);
    return menu;
}

static void tag_new_widget(GtkWidget *widget, gpointer spec)
{
    if (!g_object_get_data(G_OBJECT(widget), "spec"))
        g_object_set_data(G_OBJECT(widget), "spec", spec);
}

static void add_row(dialog *self, GParamSpec *spec)
{
    GObject *settings = self->filter->settings;
    const char *nick = g_param_spec_get_nick(spec);
    char *label = g_strconcat(nick, ":", NULL);
    if (G_IS_PARAM_SPEC_ENUM(spec))
        add_labelled(self, label, menu_new(settings, spec));
    else if (G_IS_PARAM_SPEC_BOOLEAN(spec))
        add_labelled(self, "", gimp_prop_check_button_new(settings, spec->name, nick));
    else
        add_slider(self, spec, label);
    g_free(label);
    gtk_container_foreach(GTK_CONTAINER(self->table), tag_new_widget, spec);
    self->rows++;
}

/* Our conditions all have the form "range {choice}". */
static void show_if_in_use(GtkWidget *widget, gpointer settings)
{
    GParamSpec *spec = g_object_get_data(G_OBJECT(widget), "spec");
    const char *condition = spec ? gegl_param_spec_get_property_key(spec, "visible") : NULL;
    if (!condition)
        return;
    GParamSpec *range = g_object_class_find_property(G_OBJECT_GET_CLASS(settings), "range");
    gint kind;
    g_object_get(settings, "range", &kind, NULL);
    const GEnumValue *choice = g_enum_get_value(G_PARAM_SPEC_ENUM(range)->enum_class, kind);
    gtk_widget_set_visible(widget, g_strrstr(condition, choice->value_nick) != NULL);
}

static void on_change(dialog *self)
{
    gtk_container_foreach(GTK_CONTAINER(self->table), show_if_in_use, self->filter->settings);
    gimp_preview_invalidate(GIMP_PREVIEW(self->preview));
}

static void on_reference(GimpIntComboBox *menu, dialog *self)
{
    gint drawable = -1;
    gimp_int_combo_box_get_active(menu, &drawable);
    filter_set_reference(self->filter, drawable);
    on_change(self);
}

static void add_rows(dialog *self)
{
    GObjectClass *class = G_OBJECT_GET_CLASS(self->filter->settings);
    GParamSpec **specs = g_object_class_list_properties(class, NULL);
    for (GParamSpec **spec = specs; *spec; spec++)
        add_row(self, *spec);
    g_free(specs);

    if (filter_takes_reference(self->filter)) {
        GtkWidget *menu = gimp_drawable_combo_box_new(NULL, NULL);
        add_labelled(self, "Reference:", menu);
        gimp_int_combo_box_connect(GIMP_INT_COMBO_BOX(menu), self->filter->reference,
                                   G_CALLBACK(on_reference), self);
    }
}

/* ---- The window --------------------------------------------------------------------------- */

gboolean dialog_run(filter *self)
{
    gimp_ui_init("sparsehist", TRUE);
    const char *title = gegl_operation_get_key(gegl_node_get_operation(self->node), "title");
    GtkWidget *window =
        gimp_dialog_new(title, "sparsehist", NULL, 0, NULL, NULL, "_Reset", RESPONSE_RESET,
                        "_Cancel", GTK_RESPONSE_CANCEL, "_OK", GTK_RESPONSE_OK, NULL);
    gtk_dialog_set_default_response(GTK_DIALOG(window), GTK_RESPONSE_OK);
    gimp_window_set_transient(GTK_WINDOW(window));

    GtkWidget *column = gtk_vbox_new(FALSE, 12);
    dialog parts = {self, gimp_zoom_preview_new_from_drawable_id(self->drawable),
                    GTK_TABLE(gtk_table_new(1, 3, FALSE)), 0};
    gtk_widget_set_size_request(parts.preview, PREVIEW_WIDTH, PREVIEW_HEIGHT);
    gtk_container_set_border_width(GTK_CONTAINER(column), 12);
    gtk_table_set_col_spacings(parts.table, 6);
    gtk_table_set_row_spacings(parts.table, 4);
    gtk_box_pack_start(GTK_BOX(column), parts.preview, TRUE, TRUE, 0);
    gtk_box_pack_start(GTK_BOX(column), GTK_WIDGET(parts.table), FALSE, FALSE, 0);
    gtk_box_pack_start(GTK_BOX(gtk_dialog_get_content_area(GTK_DIALOG(window))), column, TRUE, TRUE,
                       0);
    gtk_widget_show(parts.preview);
    gtk_widget_show(GTK_WIDGET(parts.table));
    gtk_widget_show(column);
    add_rows(&parts);

    g_signal_connect(parts.preview, "invalidated", G_CALLBACK(draw_preview), self);
    const gulong watching =
        g_signal_connect_swapped(self->settings, "notify", G_CALLBACK(on_change), &parts);
    on_change(&parts);
    gint response;
    while ((response = gimp_dialog_run(GIMP_DIALOG(window))) == RESPONSE_RESET)
        settings_reset(self->settings);
    g_signal_handler_disconnect(self->settings, watching);
    gtk_widget_destroy(window);
    return response == GTK_RESPONSE_OK;
}
