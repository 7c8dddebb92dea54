# cmake -DFOLDER=DIR -DNAMES=A;B -DTABLE=NAME -P embed.cmake
# Writes NAME.c, with a list of common/embedded.h's. The contents are arrays, since C limits
# the length of a string literal.

string(REPEAT "0x..," 16 one_line)
set(arrays "")
set(rows "")
set(number 0)
foreach(name IN LISTS NAMES)
    file(READ ${FOLDER}/${name} bytes HEX)
    string(REGEX REPLACE ".." "0x\\0," bytes "${bytes}")
    string(REGEX REPLACE "${one_line}" "\\0\n" bytes "${bytes}")
    string(APPEND arrays "static const unsigned char file_${number}[] = {\n${bytes}0};\n\n")
    string(APPEND rows "    {\"${name}\", file_${number}, sizeof file_${number} - 1},\n")
    math(EXPR number "${number} + 1")
endforeach()

file(WRITE ${TABLE}.c
     "#include \"common/embedded.h\"\n\n${arrays}"
     "const struct embedded_file ${TABLE}[] = {\n${rows}    {0},\n};\n")
