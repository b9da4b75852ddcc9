const RECONNECT_MS = 10_000;
const COUNT_DOWN_MS = 60_000;

const { page, stream } = document.body.dataset;
const offer = document.getElementById('updates');
let { version } = document.body.dataset;

/** Keeps the parts marked `data-live` current, but never changes what someone may be about to decide. */
export function followChanges(afterSwap) {
  if (!stream) return;
  let source;
  let fresh;

  function swap() {
    for (const part of document.querySelectorAll('[data-live]')) {
      const next = fresh.querySelector(`[data-live="${part.dataset.live}"]`);
      if (!next) return location.assign(page);
      carryOver(part, next);
    }
    document.title = fresh.title;
    offer.hidden = true;
    afterSwap();
  }

  async function hear({ data }) {
    if (data === version) return;
    const fetched = await fetchPage();
    if (!fetched) return;
    fresh = fetched;
    version = fresh.body.dataset.version;
    if (needsConsent(fresh)) offer.hidden = false;
    else swap();
  }

  // A browser allows a host six connections, so a tab that is out of sight gives its own up.
  function connect() {
    source?.close();
    if (document.hidden) return;
    source = new EventSource(stream);
    source.onmessage = hear;
    source.onerror = ({ target }) =>
      target.readyState === EventSource.CLOSED && setTimeout(connect, RECONNECT_MS);
  }

  offer.addEventListener('click', swap);
  document.addEventListener('visibilitychange', connect);
  connect();
  setInterval(() => document.hidden || countDown(), COUNT_DOWN_MS);
}

async function fetchPage() {
  const response = await fetch(page).catch(() => undefined);
  return response?.ok ? new DOMParser().parseFromString(await response.text(), 'text/html') : undefined;
}

/** The server's clock judges deadlines, so the server says how long is left. */
async function countDown() {
  const current = [...((await fetchPage())?.querySelectorAll('.time-left') ?? [])];
  for (const shown of document.querySelectorAll('.time-left')) {
    const twin = current.find(({ title }) => title === shown.title);
    if (twin) shown.replaceWith(twin.cloneNode(true));
  }
}

/** An edit that is being checked and a new revision wait to be asked for, and rows must not move under a pointer or a selection. */
function needsConsent(fresh) {
  if (document.querySelector('.preview')) return true;
  const revisionOf = (root) => root.querySelector('[data-revision]')?.dataset.revision;
  if (revisionOf(document) !== revisionOf(fresh)) return document.querySelector('.decision') !== null;
  return document.querySelector('.queue:is(:hover, :focus-within, :has(:checked))') !== null;
}

/** Replaces a part, keeping what was typed, ticked, opened and focused in it. */
function carryOver(part, next) {
  const twinOf = ({ name, type, value, form }) =>
    [...next.querySelectorAll('[name]')].find(
      (it) =>
        it.name === name &&
        it.form?.action === form?.action &&
        (!['checkbox', 'submit'].includes(type) || it.value === value),
    );
  for (const field of part.querySelectorAll('textarea, select, input[type=text], input[type=checkbox]')) {
    const twin = twinOf(field);
    if (twin && field.checked) twin.checked = true;
    const untouched = field.selectedOptions?.[0]?.defaultSelected ?? field.value === field.defaultValue;
    if (!twin || (untouched && !field.dataset.typed)) continue;
    twin.value = field.value;
    twin.closest('details')?.setAttribute('open', '');
  }
  const focused = part.contains(document.activeElement) ? twinOf(document.activeElement) : undefined;
  part.replaceWith(next);
  focused?.closest('details')?.setAttribute('open', '');
  focused?.focus({ preventScroll: true });
}
