// Buttons that take no press until their card has stood still and in sight for a moment. So a request that has just
// appeared, or has slid into the place of another, cannot take the press that was meant for that one.
import { el, part } from './dom.js';

const STEADY_MS = 700;
const LOOK_MS = 50;

/** What the card scrolls in. @param {Element} card */
function frameOf(card) {
    return card.closest('dialog, .query') ?? part('main');
}

/** Where a card is on the screen and in its frame, which differ by what the person has scrolled. @param {Element} card */
function placeOf(card) {
    const { scrollTop, scrollHeight } = frameOf(card);
    const { left, top, width, height } = card.getBoundingClientRect();
    const cover = [...document.querySelectorAll('dialog[open]')].at(-1);
    const isInSight = width > 0 && !document.hidden && (!cover || cover.contains(card));
    return { isInSight, left, top, height, topInFrame: top + scrollTop, scrollHeight };
}

/** @param {ReturnType<typeof placeOf>} from @param {ReturnType<typeof placeOf>} to */
function hasMoved(from, to) {
    const wasScrolledByShrinking = from.scrollHeight !== to.scrollHeight && from.top !== to.top;
    return from.left !== to.left || Math.abs(from.topInFrame - to.topInFrame) > 1 || Math.abs(from.height - to.height) > 1
        || wasScrolledByShrinking;
}

/**
 * Whether all of an element shows above the card's footer; or, of one that is too tall for that, half a screenful.
 * @param {Element} element @param {Element} footer
 */
export function isInView(element, footer) {
    const frame = frameOf(element).getBoundingClientRect(), bar = footer.getBoundingClientRect();
    const { top, bottom, height } = element.getBoundingClientRect();
    const showing = Math.min(bottom, frame.bottom, bar.top) - Math.max(top, frame.top), room = frame.height - bar.height;
    return bar.bottom <= frame.bottom + 1 && showing + 1 >= (height < room * 0.8 ? height : room / 2);
}

/**
 * It is dead, too, while `isAllowed` says no. It stops watching when `signal` is aborted.
 * @param {{ label: string, tone?: string, card: Element, isAllowed: () => boolean, act: () => unknown }} options
 * @param {AbortSignal} signal
 */
export function steadyButton({ label, tone, card, isAllowed, act }, signal) {
    const element = el('button', { type: 'button', class: tone, 'aria-disabled': 'true' }, label);
    let place = placeOf(card), stillSince = Infinity, wasAllowed = false, wasPressedSteady = false;

    function isSteady() {
        const now = placeOf(card), isAllowedNow = now.isInSight && isAllowed();
        if (!isAllowedNow || !wasAllowed || hasMoved(place, now)) stillSince = performance.now();
        place = now;
        wasAllowed = isAllowedNow;
        const steady = performance.now() - stillSince >= STEADY_MS;
        if (element.ariaDisabled !== String(!steady)) element.ariaDisabled = String(!steady);
        return steady;
    }

    // A press that began too early does not count, however long it is held.
    element.onpointerdown = () => { wasPressedSteady = isSteady(); };
    element.onkeydown = (event) => { if (event.repeat && event.key !== 'Tab') event.preventDefault(); };
    element.onclick = ({ detail: clicks }) => {
        if (isSteady() && (clicks === 0 || (clicks === 1 && wasPressedSteady))) act();
    };
    const timer = setInterval(isSteady, LOOK_MS);
    signal.addEventListener('abort', () => clearInterval(timer));
    document.addEventListener('visibilitychange', isSteady, { signal });
    return element;
}
