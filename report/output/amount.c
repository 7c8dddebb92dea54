#include "report/output/amount.h"

#include <math.h>
#include <stdio.h>

#include "common/compiler.h"

char *amount_text(double amount, bool in_nanoseconds, char text[AMOUNT_TEXT_SIZE])
{
    static const char *const units[2][5] = {{"", " k", " M", " G", " T"},
                                            {" ns", " us", " ms", " s", NULL}};
    const char *const *unit = units[in_nanoseconds];
    size_t step = 0;
    for (; fabs(amount) >= 1000 && step + 1 < COUNT_OF(units[0]) && unit[step + 1]; step++)
        amount /= 1000;
    snprintf(text, AMOUNT_TEXT_SIZE, "%.*f%s", step ? 1 : 0, amount, amount != 0 ? unit[step] : "");
    return text;
}
