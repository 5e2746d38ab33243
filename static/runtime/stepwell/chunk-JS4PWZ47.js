function n(e,t){return setTimeout(r=>e(),t,"stepwell.timer")}export{n as a};
