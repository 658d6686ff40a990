// Buttons that take no click until they have stood still and in sight for a moment. So a request that has just
// appeared, or has slid into the place of another, cannot take the click that was meant for that one.
import { el, part } from './dom.js';

const STEADY_MS = 700;
const LOOK_MS = 50;

/** Where an element is on the screen and in the view, which differ by what the person has scrolled. @param {Element} element */
function placeOf(element) {
    const { scrollTop, scrollHeight } = part('main');
    const { left, top, width } = element.getBoundingClientRect();
    const isInSight = width > 0 && !document.hidden && !document.querySelector('dialog[open]');
    return { isInSight, left, top, topInView: top + scrollTop, scrollHeight };
}

/** @param {ReturnType<typeof placeOf>} from @param {ReturnType<typeof placeOf>} to */
function hasMoved(from, to) {
    const wasScrolledByShrinking = from.scrollHeight !== to.scrollHeight && from.top !== to.top;
    return from.left !== to.left || Math.abs(from.topInView - to.topInView) > 1 || wasScrolledByShrinking;
}

/**
 * It stops watching itself when `signal` is aborted.
 * @param {string} label @param {string} className @param {() => unknown} act @param {AbortSignal} signal
 */
export function steadyButton(label, className, act, signal) {
    const element = el('button', { type: 'button', class: className, 'aria-disabled': 'true' }, label);
    let place = placeOf(element), stillSince = Infinity, wasPressedSteady = false;

    function isSteady() {
        const now = placeOf(element);
        if (!now.isInSight || !place.isInSight || hasMoved(place, now)) stillSince = performance.now();
        place = now;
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
