#include "record/system/maps.h"

#include <stdlib.h>

/* Also steps over the character that ends the number. */
static uint64_t take_number(char **at, int base)
{
    uint64_t number = strtoull(*at, at, base);

    *at += **at != '\0';
    return number;
}

/* 00010000-00012000 r-xp 00000000 b3:02 1234    /usr/bin/app */
bool maps_take(char **text, struct map_record *map)
{
    char *at = strsep(text, "\n");
    if (!at)
        return false;

    *map = (struct map_record){.start = take_number(&at, 16)};
    map->size = take_number(&at, 16) - map->start;
    if (strnlen(at, 5) < 5)
        return false;
    map->executable = at[2] == 'x';
    at += 5;
    map->offset = take_number(&at, 16);
    map->device_major = (uint32_t)take_number(&at, 16);
    map->device_minor = (uint32_t)take_number(&at, 16);
    map->inode = take_number(&at, 10);
    at += strspn(at, " ");
    map->path = *at ? at : "//anon"; /* As the kernel's own records have it. */
    return true;
}
