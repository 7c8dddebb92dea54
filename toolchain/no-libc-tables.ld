/* record throws nothing and cancels no thread, so it never reads glibc's 65 KB of unwind tables. */
SECTIONS { /DISCARD/ : { *libc.a:*(.eh_frame .gcc_except_table*) } } INSERT AFTER .text;
