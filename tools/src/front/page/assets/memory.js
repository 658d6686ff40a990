// What survives a reload. Some of it holds values, so it is kept for this tab only and goes when the tab closes.

/** @template T @param {string} key @param {T} absent @returns {T} */
export function recall(key, absent) {
    return JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? absent;
}

/** @param {string} key @param {unknown} value */
export function remember(key, value) {
    try {
        sessionStorage.setItem(key, JSON.stringify(value ?? null));
    } catch { // it is too large, and what was kept before it is now wrong
        sessionStorage.removeItem(key);
    }
}
