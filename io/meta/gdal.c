#include "gdal.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "io/util/parse.h"
#include "xml.h"

sparsehist_number gdal_parse_nodata(const char *text)
{
    char word[512] = "";
    sparsehist_number number;
    if (sscanf(text, "%511s", word) != 1)
        return (sparsehist_number){0};
    /* Written by programs that follow their locale. */
    char *comma = strchr(word, ',');
    if (comma)
        *comma = '.';
    return parse_number(word, &number) ? number : (sparsehist_number){0};
}

static bool is_called(const struct xml_element *item, const char *name)
{
    return xml_attribute_starts(item, "name", name);
}

bool gdal_pixel_nodata(const struct tags *tags, sparsehist_number *nodata)
{
    const char *text = tags_text(tags, TAG_GDAL_METADATA);
    const char *end = text + strlen(text);
    struct xml_element item = {.end = text};
    do {
        if (!xml_find(item.end, end, "Item", &item))
            return true;
    } while (!is_called(&item, "NODATA_VALUES"));
    char first[64] = "";
    char word[sizeof first];
    for (int used; sscanf(item.content, " %63[^ <]%n", word, &used) == 1; item.content += used) {
        if (*first && strcmp(first, word) != 0)
            return false;
        memcpy(first, word, sizeof first);
    }
    *nodata = gdal_parse_nodata(first);
    return true;
}

/* As files that came from netCDF have them. */
static bool is_netcdf_range(const struct xml_element *item)
{
    static const char *const names[] = {"scale_factor", "add_offset",   "valid_range", "valid_min",
                                        "valid_max",    "actual_range", "units"};
    struct xml_attribute name;
    if (!xml_attribute(item, "name", &name))
        return false;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (name.length == strlen(names[i]) && memcmp(name.value, names[i], name.length) == 0)
            return true;
    }
    return false;
}

static bool is_unit(const struct xml_element *item)
{
    return xml_attribute_starts(item, "role", "scale") ||
           xml_attribute_starts(item, "role", "offset") ||
           xml_attribute_starts(item, "role", "unittype");
}

static bool is_stale(const struct xml_element *item, const uint32_t *changed, size_t changed_count,
                     bool keeps_nodata)
{
    if (is_called(item, "NODATA_VALUES"))
        return !keeps_nodata;
    if (xml_attribute_starts(item, "domain", "IMAGE_STRUCTURE") || is_called(item, "OVR_") ||
        is_called(item, "TIFFTAG_MINSAMPLE") || is_called(item, "TIFFTAG_MAXSAMPLE"))
        return true;
    uint64_t band = xml_number(item, "sample", UINT64_MAX);
    bool is_changed = !changed || band == UINT64_MAX;
    for (size_t i = 0; changed && i < changed_count; i++)
        is_changed |= changed[i] == band;
    if (!is_changed)
        return false;
    return is_called(item, "STATISTICS_") || is_netcdf_range(item) || is_unit(item);
}

void gdal_drop_stale_items(struct tags *tags, const uint32_t *changed, size_t changed_count,
                           bool keeps_nodata)
{
    const char *rest = tags_text(tags, TAG_GDAL_METADATA);
    const char *end = rest + strlen(rest);
    struct bytes kept = {0};
    bool has_items = false;
    for (struct xml_element item; xml_find(rest, end, "Item", &item); rest = item.end) {
        const char *kept_end = item.end;
        if (is_stale(&item, changed, changed_count, keeps_nodata)) {
            for (kept_end = item.start; kept_end > rest && strchr(" \n", kept_end[-1]);)
                kept_end--;
        }
        bytes_add(&kept, rest, (size_t)(kept_end - rest));
        has_items |= kept_end == item.end;
    }
    bytes_add(&kept, rest, (size_t)(end - rest));
    if (!has_items)
        bytes_free(&kept);
    tags_adopt(tags, TAG_GDAL_METADATA, TYPE_ASCII, &kept);
}

static void add_unit(struct bytes *text, const struct xml_element *item, uint64_t band)
{
    struct xml_attribute name;
    struct xml_attribute role;
    if (xml_attribute(item, "name", &name) && xml_attribute(item, "role", &role))
        bytes_print(text, "  <Item name=\"%.*s\" sample=\"%u\" role=\"%.*s\">%.*s</Item>\n",
                    (int)name.length, name.value, (unsigned)band, (int)role.length, role.value,
                    (int)(item->content_end - item->content), item->content);
}

void gdal_copy_units(struct tags *tags, const struct tags *from, bool is_one_for_all,
                     uint32_t bands, const uint32_t *changed, size_t changed_count)
{
    const char *own = tags_text(tags, TAG_GDAL_METADATA);
    const char *closing = strstr(own, "</GDALMetadata>");
    struct bytes text = {0};
    bytes_print(&text, "%.*s", closing ? (int)(closing - own) : INT_MAX,
                closing ? own : "<GDALMetadata>\n");
    const size_t before = text.size;
    const char *rest = tags_text(from, TAG_GDAL_METADATA);
    const char *end = rest + strlen(rest);
    for (struct xml_element item; xml_find(rest, end, "Item", &item); rest = item.end) {
        uint64_t sample = xml_number(&item, "sample", UINT64_MAX);
        for (size_t i = 0, count = changed ? changed_count : bands; is_unit(&item) && i < count;
             i++) {
            uint64_t band = changed ? changed[i] : i;
            if (sample == (is_one_for_all ? 0 : band))
                add_unit(&text, &item, band);
        }
    }
    if (text.size > before || text.failed) {
        bytes_print(&text, "</GDALMetadata>\n");
        tags_adopt(tags, TAG_GDAL_METADATA, TYPE_ASCII, &text);
    }
    bytes_free(&text);
}
