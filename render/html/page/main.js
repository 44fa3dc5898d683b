// Picks the page by the keys of the result.

function pageOf(result) {
  if (result.configurations) return tunePage(result);
  return result.devices ? runPage(result) : occupancyPage(result);
}

const data = JSON.parse(document.getElementById("data").textContent);
fill(document.querySelector("main"), {}, [pageOf(data), note(`gpuerg ${data.gpuerg_version}`)]);
