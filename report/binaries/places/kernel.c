/* The two images that the kernel brings: itself and the vDSO. */
#include "common/memory.h"
#include "report/binaries/places/places.h"

void look_at_given_vmlinux(struct search *search)
{
    if (search->shared->settings->vmlinux)
        search_try_file(search, search->shared->settings->vmlinux, BY_NAME | ASKED_FOR);
}

void look_for_usual_vmlinux(struct search *search)
{
    static const char *const usual[][2] = {{"/boot/vmlinux-", ""},
                                           {"/usr/lib/debug/boot/vmlinux-", ""},
                                           {"/usr/lib/debug/lib/modules/", "/vmlinux"},
                                           {"/lib/modules/", "/build/vmlinux"}};
    const char *release = search->binary->recording->os_release;

    for (size_t i = 0; i < COUNT_OF(usual) && release && !search->files.debug; i++)
        search_try_guess(search, xformat("%s%s%s", usual[i][0], release, usual[i][1]), BY_ID_ALONE);
}

void look_at_recorded_vdso(struct search *search)
{
    const struct binary *binary = search->binary;
    const struct recorded_binary *recorded =
        recording_info_binary(binary->recording, binary->path, &binary->build_id);
    if (recorded && recorded->image.size)
        search_try_image(search, recorded->image, BY_NAME | ASKED_FOR);
}

void look_at_own_vdso(struct search *search)
{
    if (!search->files.code && search->id.size && this_machine_vdso(&search->shared->machine).size)
        search_try_image(search, this_machine_vdso(&search->shared->machine), BY_ID_ALONE);
}
