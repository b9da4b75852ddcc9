// Every page works without these scripts. They add local times, live updates and shortcuts.
import { followChanges } from './live.js';
import { localiseTimes } from './times.js';

document.documentElement.classList.add('scripted');
localiseTimes();
followChanges(localiseTimes);
