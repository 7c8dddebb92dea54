// Finding functions by name. What was typed is text, unless the reader asks for a pattern: names
// are full of `[]`, `()` and `*`.

/** @typedef {import("./profile.js").Profile} Profile */

/** @param {string} source @returns {RegExp | null} Null if it is no regular expression. */
export function compilePattern(source) {
    try {
        return new RegExp(source, "i");
    } catch (error) {
        if (!(error instanceof SyntaxError))
            throw error;
        return null;
    }
}

/**
 * The regular expression that was probably meant: the text itself, or what it is as a shell
 * pattern.
 * @param {Profile} profile @param {string} text
 * @returns {string | undefined} Undefined if neither finds a function.
 */
export function guessPattern(profile, text) {
    const fromShell =
        text.replace(/[$()+.[\\\]^{|}]/g, "\\$&").replace(/\?/g, ".").replace(/\*/g, ".*");
    // As a regular expression, `foo*` would find `fo`.
    const guesses = [.../\w\*/.test(text) ? [] : [text], `^${fromShell}$`];
    return guesses.find(guess => (findFunctions(profile, guess, true) || []).some(Boolean));
}

/** @param {string} search @param {boolean} isPattern @returns {(name: string) => boolean} */
export function makeMatcher(search, isPattern) {
    const text = search.trim().toLowerCase();
    const pattern = compilePattern(search.trim());
    return isPattern ? name => Boolean(pattern && pattern.test(name))
        : name => name.toLowerCase().includes(text);
}

/**
 * @param {Profile} profile @param {string} search @param {boolean} isPattern
 * @returns {Uint8Array | null} For each function, whether either form of its name matches.
 */
export function findFunctions(profile, search, isPattern) {
    if (!search.trim())
        return null;
    const matches = makeMatcher(search, isPattern);
    return Uint8Array.from(profile.functions, ([name, , fullName], id) =>
        Number(profile.isCode(id) && (matches(name) || Boolean(fullName && matches(fullName)))));
}
