import { showAuditedPlant } from "./audit/plant.js";
import { showAudit } from "./audit/start.js";
import { showChecklist } from "./checklists/checklist.js";
import { showChecklists } from "./checklists/start.js";
import { showBatch } from "./collections/batch.js";
import { showCollections } from "./collections/start.js";
import { showDeterminations } from "./determinations/upload.js";
import { showHistory } from "./identify/history.js";
import { showPlant } from "./identify/plant.js";
import { showStart } from "./identify/start.js";
import { showManage } from "./manage/models.js";
import { showModel } from "./model/model.js";
import { showMonitoring } from "./monitoring/monitoring.js";
import { showReview } from "./review/plant.js";
import { onLanguageChange } from "./shared/language.js";
import { forgetModelDetails } from "./shared/models.js";
import { reopen, startRouter } from "./shared/router.js";
import { showTaxonomy } from "./taxonomy/taxonomy.js";

startRouter([
  { path: /^\/$/, section: "identify", show: showStart },
  { path: /^\/plants\/(\w+)$/, section: "identify", show: showPlant },
  { path: /^\/history$/, section: "identify", show: showHistory },
  { path: /^\/collections$/, section: "collections", show: showCollections },
  { path: /^\/collections\/(\w+)$/, section: "collections", show: showBatch },
  { path: /^\/collections\/(\w+)\/review$/, section: "collections", show: showReview },
  { path: /^\/collections\/\w+\/plants\/(\w+)$/, section: "collections", show: showPlant },
  { path: /^\/determinations$/, section: "collections", show: showDeterminations },
  { path: /^\/audit$/, section: "collections", show: showAudit },
  { path: /^\/audit\/(\w+)$/, section: "collections", show: showAuditedPlant },
  { path: /^\/monitoring$/, section: "manage", show: showMonitoring },
  { path: /^\/taxonomy$/, section: "manage", show: showTaxonomy },
  { path: /^\/checklists$/, section: "manage", show: showChecklists },
  { path: /^\/checklists\/([^/]+)$/, section: "manage", show: showChecklist },
  { path: /^\/model(?:\/(\w[\w.-]*))?$/, section: "species", show: showModel },
  { path: /^\/manage(?:\/(\w[\w.-]*))?$/, section: "manage", show: showManage },
]);

onLanguageChange(() => {
  forgetModelDetails();
  reopen();
});

// A file dropped beside its target would otherwise replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}
