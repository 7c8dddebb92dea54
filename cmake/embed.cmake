# cmake -DFOLDER=DIR -DNAMES=A;B -DOUTPUT=FILE.c -P embed.cmake
# Writes the table that report/export/embedded.h declares. The contents are arrays, since C limits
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

file(WRITE ${OUTPUT}
     "#include \"report/export/embedded.h\"\n\n${arrays}"
     "const struct embedded_file embedded_files[] = {\n${rows}    {0},\n};\n")
