// Every page works without these scripts. They add local times, live updates and shortcuts.
import { followChanges } from './live.js';
import { followSelection, showSelection } from './selection.js';
import { listenForShortcuts } from './shortcuts.js';
import { localiseTimes } from './times.js';

document.documentElement.classList.add('scripted');
localiseTimes();
followSelection();
listenForShortcuts();
followChanges(() => {
  localiseTimes();
  showSelection();
});
// On a phone the form is a long way down, and an edit that awaits its second look must not be missed.
document.querySelector('.preview')?.scrollIntoView({ block: 'center' });

// The second half of a double click could land on the next page, where another call's button now is.
document.addEventListener('click', (event) => {
  if (event.detail > 1 && event.target.closest('button[type=submit]')) event.preventDefault();
});
