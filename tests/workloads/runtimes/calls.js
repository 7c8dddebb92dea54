// Runs through V8's interpreter, its compilers' code, its built-in functions and its collector.
/* global process */
"use strict";

function fibonacci(n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function shuffle(count) {
    const items = Array.from({ length: count }, (_, i) => ({ key: (i * 7919) % 1009 }));
    return JSON.stringify(items.sort((a, b) => a.key - b.key)).replace(/\d+/g, "n").length;
}

function outer(milliseconds) {
    for (const start = process.cpuUsage(); process.cpuUsage(start).user < 1000 * milliseconds;)
        fibonacci(18 + shuffle(300) % 2);
}

outer(Number(process.argv[2]));
