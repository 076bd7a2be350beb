#include "gdal.h"

#include <stdio.h>
#include <string.h>

#include "parse.h"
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

static bool is_stale(const struct xml_element *item, const char *changed)
{
    if (xml_attribute_starts(item, "domain", "IMAGE_STRUCTURE") ||
        xml_attribute_starts(item, "name", "OVR_") ||
        xml_attribute_starts(item, "name", "TIFFTAG_M")) /* the least and greatest sample */
        return true;
    uint64_t band = xml_number(item, "sample", UINT64_MAX);
    if (changed && band != UINT64_MAX && !list_contains(changed, band))
        return false;
    return xml_attribute_starts(item, "name", "STATISTICS_") ||
           xml_attribute_starts(item, "role", "scale") ||
           xml_attribute_starts(item, "role", "offset") ||
           xml_attribute_starts(item, "role", "unittype");
}

void gdal_drop_stale_items(struct tags *tags, const char *changed)
{
    const char *rest = tags_text(tags, TAG_GDAL_METADATA);
    const char *end = rest + strlen(rest);
    struct bytes kept = {0};
    bool has_items = false;
    for (struct xml_element item; xml_find(rest, end, "Item", &item); rest = item.end) {
        const char *kept_end = item.end;
        if (is_stale(&item, changed)) {
            for (kept_end = item.start; kept_end > rest && strchr(" \n", kept_end[-1]);)
                kept_end--;
        }
        bytes_add(&kept, rest, (size_t)(kept_end - rest));
        has_items |= kept_end == item.end;
    }
    bytes_add(&kept, rest, (size_t)(end - rest));
    if (!has_items)
        bytes_free(&kept);
    tags_adopt(tags, TAG_GDAL_METADATA, TIFF_ASCII, &kept);
}
