#include "report/views/fields.h"

void text_fields_write(void *text_fields, const struct field *field)
{
    struct text_fields *text = text_fields;
    bool opens = field->kind == FIELD_ARRAY || field->kind == FIELD_STRUCT;

    if (field->kind == FIELD_END) {
        output_char(text->out, '}');
    } else {
        if (!text->unspaced)
            output_char(text->out, ' ');
        if (field->name) {
            output_name(text->out, field->name);
            output_char(text->out, '=');
        }
        if (opens)
            output_char(text->out, '{');
        else
            output_name_bytes(text->out, field->value);
    }
    text->unspaced = opens;
}

void json_fields_write(void *json_fields, const struct field *field)
{
    struct json_fields *fields = json_fields;

    switch (field->kind) {
    case FIELD_TEXT:
        json_string_bytes(fields->json, field->name, field->value);
        break;
    case FIELD_ARRAY:
    case FIELD_STRUCT:
        (field->kind == FIELD_ARRAY ? json_begin_array : json_begin_object)(fields->json,
                                                                            field->name);
        fields->arrays = fields->arrays << 1 | (field->kind == FIELD_ARRAY);
        break;
    case FIELD_END:
        (fields->arrays & 1 ? json_end_array : json_end_object)(fields->json);
        fields->arrays >>= 1;
        break;
    default:
        json_literal(fields->json, field->name, field->value);
    }
}
