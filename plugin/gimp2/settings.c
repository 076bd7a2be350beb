/* An operation's properties as text, the way the gegl program takes them: "clip=3 color=luma".
 * A procedure's arguments are positional, so with one for each property none could be added. */
#include "filter.h"

#include <string.h>

gboolean enum_allows(GParamSpec *spec, gint value)
{
    for (GSList *each = GEGL_PARAM_SPEC_ENUM(spec)->excluded_values; each; each = each->next)
        if (GPOINTER_TO_INT(each->data) == value)
            return FALSE;
    return TRUE;
}

static gboolean parse_value(GParamSpec *spec, const char *text, GValue *value)
{
    if (G_VALUE_HOLDS_ENUM(value)) {
        const GEnumValue *choice =
            g_enum_get_value_by_nick(G_PARAM_SPEC_ENUM(spec)->enum_class, text);
        g_value_set_enum(value, choice ? choice->value : 0);
        return choice && enum_allows(spec, choice->value);
    }
    if (G_VALUE_HOLDS_BOOLEAN(value)) {
        g_value_set_boolean(value, g_str_equal(text, "true"));
        return g_str_equal(text, "true") || g_str_equal(text, "false");
    }
    if (G_VALUE_HOLDS_INT(value)) {
        gint64 whole = 0;
        const GParamSpecInt *limits = G_PARAM_SPEC_INT(spec);
        const gboolean fits =
            g_ascii_string_to_signed(text, 10, limits->minimum, limits->maximum, &whole, NULL);
        g_value_set_int(value, (gint)whole);
        return fits;
    }
    char *end;
    const double real = g_ascii_strtod(text, &end);
    const GParamSpecDouble *limits = G_PARAM_SPEC_DOUBLE(spec);
    g_value_set_double(value, real);
    return end != text && !*end && real >= limits->minimum && real <= limits->maximum;
}

static gboolean parse_word(GObject *operation, char *word, GError **error)
{
    char *text = strchr(word, '=');
    if (!text) {
        g_set_error(error, FILTER_ERROR, 0, "'%s' is not of the form name=value", word);
        return FALSE;
    }
    *text++ = '\0';
    GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(operation), word);
    if (!spec) {
        g_set_error(error, FILTER_ERROR, 0, "there is no setting '%s'", word);
        return FALSE;
    }
    GValue value = G_VALUE_INIT;
    const gboolean is_valid = parse_value(spec, text, g_value_init(&value, spec->value_type));
    if (is_valid)
        g_object_set_property(operation, word, &value);
    else
        g_set_error(error, FILTER_ERROR, 0, "%s cannot be '%s'", word, text);
    g_value_unset(&value);
    return is_valid;
}

gboolean settings_parse(GObject *operation, const char *text, GError **error)
{
    char **words = g_strsplit_set(text ? text : "", " \t\r\n", 0);
    gboolean is_valid = TRUE;
    for (char **word = words; is_valid && *word; word++)
        is_valid = !**word || parse_word(operation, *word, error);
    g_strfreev(words);
    return is_valid;
}

static void append_value(GString *text, GParamSpec *spec, const GValue *value)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (G_VALUE_HOLDS_ENUM(value)) {
        GEnumClass *choices = G_PARAM_SPEC_ENUM(spec)->enum_class;
        g_string_append(text, g_enum_get_value(choices, g_value_get_enum(value))->value_nick);
    } else if (G_VALUE_HOLDS_BOOLEAN(value)) {
        g_string_append(text, g_value_get_boolean(value) ? "true" : "false");
    } else if (G_VALUE_HOLDS_INT(value)) {
        g_string_append_printf(text, "%d", g_value_get_int(value));
    } else {
        g_string_append(text, g_ascii_dtostr(number, sizeof number, g_value_get_double(value)));
    }
}

char *settings_to_text(GObject *operation)
{
    GString *text = g_string_new(NULL);
    GParamSpec **specs = g_object_class_list_properties(G_OBJECT_GET_CLASS(operation), NULL);
    for (GParamSpec **spec = specs; *spec; spec++) {
        GValue value = G_VALUE_INIT;
        g_object_get_property(operation, (*spec)->name, &value);
        g_string_append_printf(text, " %s=", (*spec)->name);
        append_value(text, *spec, &value);
        g_value_unset(&value);
    }
    g_free(specs);
    return g_string_free(text, FALSE);
}

void settings_reset(GObject *operation)
{
    GParamSpec **specs = g_object_class_list_properties(G_OBJECT_GET_CLASS(operation), NULL);
    for (GParamSpec **spec = specs; *spec; spec++)
        g_object_set_property(operation, (*spec)->name, g_param_spec_get_default_value(*spec));
    g_free(specs);
}
