/* Prints a line for each property of our operations, and for each of its choices. */
#include <gegl.h>
#include <stdio.h>

static void print_property(const char *operation, GParamSpec *property)
{
    printf("%s %s ", operation, property->name);
    if (G_IS_PARAM_SPEC_DOUBLE(property)) {
        const GParamSpecDouble *real = G_PARAM_SPEC_DOUBLE(property);
        printf("= %g, a double from %g to %g\n", real->default_value, real->minimum, real->maximum);
    } else if (G_IS_PARAM_SPEC_INT(property)) {
        const GParamSpecInt *whole = G_PARAM_SPEC_INT(property);
        printf("= %d, an int from %d to %d\n", whole->default_value, whole->minimum,
               whole->maximum);
    } else if (G_IS_PARAM_SPEC_BOOLEAN(property)) {
        printf("= %d, a boolean\n", G_PARAM_SPEC_BOOLEAN(property)->default_value);
    } else {
        const GParamSpecEnum *choice = G_PARAM_SPEC_ENUM(property);
        const GEnumClass *all = choice->enum_class;
        printf("= %d, a choice\n", choice->default_value);
        for (guint i = 0; i < all->n_values; i++)
            printf("%s %s %d is %s\n", operation, property->name, all->values[i].value,
                   all->values[i].value_nick);
    }
}

int main(void)
{
    gegl_init(NULL, NULL);
    guint operation_count;
    char **operations = gegl_list_operations(&operation_count);
    for (guint i = 0; i < operation_count; i++) {
        if (!g_str_has_prefix(operations[i], "sparsehist:"))
            continue;
        guint count;
        GParamSpec **properties = gegl_operation_list_properties(operations[i], &count);
        for (guint j = 0; j < count; j++)
            print_property(operations[i], properties[j]);
        g_free((void *)properties);
    }
    g_free((void *)operations);
    gegl_exit();
    return 0;
}
